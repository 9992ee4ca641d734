FROM python:3.13-slim
WORKDIR /src
COPY . .
# More extras, with commas between them: local, mcp.
ARG EXTRAS=""
RUN pip install --no-cache-dir -r requirements.txt ".[postgres${EXTRAS:+,$EXTRAS}]" \
    && useradd --create-home --uid 1000 scrubjay \
    && install -d -m 700 -o scrubjay /data
USER 1000
WORKDIR /home/scrubjay
# Mount lasting storage here, or set DATABASE_URL.
ENV DATA_DIR=/data
# The local embedder's download goes here, so that it outlasts the container.
ENV XDG_CACHE_HOME=/data/cache
CMD ["scrubjay", "run"]
