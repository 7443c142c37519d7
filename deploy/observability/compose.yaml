# The demo world, with Prometheus, Tempo and Grafana. Every port is published on loopback only.
#
#   docker compose up --build
#   docker compose exec throng throng token --key /data/throng.key --role host
#
# The viewer is at http://localhost:8080, Grafana at :3000 and Prometheus at :9090.
name: throng

services:
  throng:
    build:
      context: ../..
      dockerfile_inline: |
        FROM rust:1.95-bookworm AS build
        WORKDIR /src
        COPY Cargo.toml Cargo.lock ./
        COPY protocol protocol
        COPY sim sim
        COPY server server
        COPY client client
        COPY loadtest loadtest
        RUN cargo build --release --locked --bin throng
        FROM debian:bookworm-slim
        COPY --from=build /src/target/release/throng /usr/local/bin/
        RUN install -d -o nobody /data
        USER nobody
    command:
      - sh
      - -ec
      - |
        test -e /data/throng.key || throng token --new-key /data/throng.key
        exec throng serve --key /data/throng.key --listen 0.0.0.0:4433 --http 0.0.0.0:8080 \
          --metrics 0.0.0.0:9464 --data-dir /data/world --log-format json
    environment:
      OTEL_EXPORTER_OTLP_ENDPOINT: http://tempo:4318
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:4433:4433/udp"]
    volumes: ["throng:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yaml:/etc/prometheus/alerts.yaml:ro

  tempo:
    image: grafana/tempo:2.8.1
    command: ["-config.file=/etc/tempo.yaml"]
    volumes: ["./tempo.yaml:/etc/tempo.yaml:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Editor
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/throng/dashboard.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/throng.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/throng.yaml:ro
      - ./grafana/dashboard.json:/etc/throng/dashboard.json:ro

volumes:
  throng:
