# Sourced by the other scripts here. Everything that they install lives in one private
# folder, so a contributor's own tools, images and Docker settings are untouched.
CLBENCH_CI_HOME="${CLBENCH_CI_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/clbench-ci}"

export PATH="$CLBENCH_CI_HOME/bin:$PATH"
export CONTAINERS_CONF="$CLBENCH_CI_HOME/containers.conf"
export CONTAINERS_STORAGE_CONF="$CLBENCH_CI_HOME/storage.conf"
export CONTAINERS_REGISTRIES_CONF="$CLBENCH_CI_HOME/registries.conf"
export DOCKER_CONFIG="$CLBENCH_CI_HOME/docker"
export DOCKER_HOST="unix://$CLBENCH_CI_HOME/podman.sock"
export DOCKER_BUILDKIT=0 COMPOSE_BAKE=false
export CLBENCH_TEST_BASE_IMAGE=localhost/python-base:bookworm

# Serves Docker's API from Podman until the calling shell exits.
start_engine() {
  rm -f "${DOCKER_HOST#unix://}"
  podman system service --time 0 "$DOCKER_HOST" >"$CLBENCH_CI_HOME/podman.log" 2>&1 &
  engine_pid=$!
  trap 'kill "$engine_pid"' EXIT
  for _ in $(seq 50); do
    docker info >/dev/null 2>&1 && return 0
    sleep 0.2
  done
  cat "$CLBENCH_CI_HOME/podman.log" >&2
  return 1
}
