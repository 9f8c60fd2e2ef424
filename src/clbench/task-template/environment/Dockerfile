FROM {{ base_image }}
RUN pip install --no-cache-dir openai==3.76.1
WORKDIR /app
# The idle main process ignores SIGTERM, and every stop would wait out the grace period.
STOPSIGNAL SIGKILL
{% if not image %}
COPY messages/ /app/messages/
{% endif %}
