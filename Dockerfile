FROM python:3.13-slim
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir -r requirements.txt \
    && useradd --create-home --uid 1000 scrubjay \
    && install -d -m 700 -o scrubjay /data
USER 1000
WORKDIR /home/scrubjay
# Mount lasting storage here, or set DATABASE_URL.
ENV DATA_DIR=/data
CMD ["scrubjay", "run"]
