# One persistent world, with no Agones. It needs the Secret throng-key, and throng-tls, of the type
# kubernetes.io/tls, for the name at which clients reach the Service.
apiVersion: v1
kind: Service
metadata:
  name: throng-world
spec:
  # The balancer must take TCP and UDP on one address. If yours cannot, make two Services, and give
  # the address of the one for UDP in THRONG_ADVERTISE.
  type: LoadBalancer
  # Keeps the clients' own addresses, by which connections are limited.
  externalTrafficPolicy: Local
  selector:
    app.kubernetes.io/name: throng-world
  ports:
    - { name: quic, port: 4433, protocol: UDP }
    - { name: http, port: 8080, protocol: TCP }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: throng-world
spec:
  # A second replica would be a second world.
  replicas: 1
  serviceName: throng-world
  selector:
    matchLabels:
      app.kubernetes.io/name: throng-world
  template:
    metadata:
      labels:
        app.kubernetes.io/name: throng-world
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: throng
          image: throng:0.1.0
          env:
            - { name: THRONG_WORLD, value: /worlds/keep/world.toml }
            - { name: THRONG_KEY, value: /etc/throng/key }
            - { name: THRONG_TLS_CERT, value: /etc/throng-tls/tls.crt }
            - { name: THRONG_TLS_KEY, value: /etc/throng-tls/tls.key }
            - { name: THRONG_METRICS, value: "0.0.0.0:9464" }
            - { name: THRONG_DATA_DIR, value: /data/world }
            - { name: THRONG_THREADS, value: "2" }
            - { name: THRONG_LOG_FORMAT, value: json }
          ports:
            - { name: quic, containerPort: 4433, protocol: UDP }
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: key, mountPath: /etc/throng, readOnly: true }
            - { name: tls, mountPath: /etc/throng-tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: throng-tls }
        - name: key
          secret: { secretName: throng-key }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 8Gi }
