services:
  scrubjay:
    build: .
    env_file: .env
    environment:
      DATA_DIR: /data
    volumes:
      - data:/data
    init: true
    restart: unless-stopped
    stop_signal: SIGTERM
    stop_grace_period: 10s

volumes:
  data:
