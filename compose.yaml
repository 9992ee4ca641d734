services:
  scrubjay:
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS:-}
    env_file: .env
    environment:
      DATA_DIR: /data
    # On Linux the host has this name only if it is asked for.
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
    init: true
    restart: unless-stopped
    stop_signal: SIGTERM
    stop_grace_period: 10s

volumes:
  data:
