# kubectl create -f allocation.yaml -o jsonpath='{.status}'
# Clients connect to http://ADDRESS:PORT, with the port that is named http.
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
