# From the repository's root:
#   docker build -f deploy/Dockerfile -t throng .
#   docker build -f deploy/Dockerfile -t throng-swarm --target swarm .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --workspace --bins \
    && mkdir -p /out/data \
    && strip -o /out/throng target/release/throng \
    && strip -o /out/throng-loadtest target/release/throng-loadtest

# For kubernetes/swarm.yaml, which needs a shell to ask Agones for a server.
FROM debian:bookworm-slim AS swarm
# Debian removes old versions from its archive, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl jq \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/throng /out/throng-loadtest /usr/local/bin/
COPY deploy/swarm-fleet /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["swarm-fleet"]

FROM gcr.io/distroless/cc-debian12:nonroot AS server
COPY --from=build /out/throng /usr/local/bin/
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/data /data
COPY examples/tiled /worlds/keep
COPY examples/ldtk /worlds/crypt
COPY examples/png /worlds/cave
ENV THRONG_LISTEN=0.0.0.0:4433 THRONG_HTTP=0.0.0.0:8080 THRONG_WORLDS=/worlds
USER 65532:65532
EXPOSE 4433/udp 8080/tcp
ENTRYPOINT ["/usr/local/bin/throng"]
CMD ["serve"]
