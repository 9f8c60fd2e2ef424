{% if "codex" in agents %}
# Only the static programs go on to the tasks' image, without Node.js.
FROM {{ base_image }} AS codex
ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
RUN apt-get update && apt-get install -y --no-install-recommends npm ca-certificates
RUN npm install --ignore-scripts --prefix /codex @openai/codex@{{ agents["codex"] }} && mkdir /programs \
    && find /codex -path '*/vendor/*' -type f \( -name codex -o -name rg \) -exec install {} /programs \; \
    && /programs/codex --version

{% endif %}
FROM {{ base_image }}
RUN pip install --no-cache-dir openai==3.76.1
{% if "terminus-2" in agents %}
RUN apt-get update && apt-get install -y --no-install-recommends tmux asciinema && rm -rf /var/lib/apt/lists/*
{% endif %}
{% if "codex" in agents %}
COPY --from=codex /programs/ /usr/local/bin/
{% endif %}
WORKDIR /app
# The idle main process ignores SIGTERM, and every stop would wait out the grace period.
STOPSIGNAL SIGKILL
{% if not image %}
COPY messages/ /app/messages/
{% endif %}
