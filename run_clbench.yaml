# The full set with the oracle. ORACLE_MODEL chooses its model, and JUDGE_MODEL the judge.
# Without them the defaults follow the date, as docs/providers.md says.
#   uv run clbench --overwrite && harbor run -c run_clbench.yaml
jobs_dir: jobs
n_attempts: 1
n_concurrent_trials: 4
environment:
  type: docker
  delete: true
agents:
  - name: oracle
datasets:
  - path: datasets/clbench
