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
    ports:
      - 4433:4433/udp
      - 8080:8080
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
