# One persistent world on one machine. First, in this folder:
#   throng token --new-key throng.key && sudo chown 65532 throng.key
services:
  throng:
    image: throng
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      THRONG_KEY: /run/secrets/key
      THRONG_DATA_DIR: /data
      # That proxy arrives from the gateway of one of Docker's networks.
      THRONG_TRUSTED_PROXY: 172.16.0.0/12,192.168.0.0/16
    ports:
      - 4433:4433/udp
      # HTTP is plain, so it is only for a proxy on this machine that adds HTTPS.
      - 127.0.0.1:8080:8080
    secrets: [key]
    volumes: ["world:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

secrets:
  key:
    file: throng.key

volumes:
  world:
