# kubectl create -f allocation.yaml -o jsonpath='{.status}'
# Clients connect to quic://ADDRESS:PORT, with the port that is named quic, and pin the hash in the
# annotation agones.dev/sdk-cert-sha256. The `aud` of their tokens is the gameServerName.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: throng
  metadata:
    annotations:
      throng-world: crypt
      throng-seed: "42"
