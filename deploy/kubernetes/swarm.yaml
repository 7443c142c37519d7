# Eight swarms, each of which allocates a server of the fleet and plays 60 bots on it. A swarm that
# misses a threshold fails the Job, and each pod's log ends in its report.
# For more than 64 bots on a server, raise THRONG_MAX_CONNECTIONS_PER_ADDRESS in the chart's `env`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: throng-swarm
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: throng-swarm
rules:
  - apiGroups: [allocation.agones.dev]
    resources: [gameserverallocations]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: throng-swarm
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: throng-swarm }
subjects:
  - { kind: ServiceAccount, name: throng-swarm }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: throng-swarm
spec:
  completions: 8
  parallelism: 8
  completionMode: Indexed
  # A miss is a result, and does not stop the other swarms.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 1800
  template:
    spec:
      serviceAccountName: throng-swarm
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: swarm
          image: throng-swarm:0.1.0
          args: [--clients=60, --enemies=10000, --seconds=300, --min-on-time=0.99, --json]
          env:
            - { name: FLEET, value: throng }
            - { name: SERVERS, value: "1" }
            - { name: THRONG_KEY, value: /etc/throng/key }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: key, mountPath: /etc/throng, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: key
          secret: { secretName: throng-key }
        - name: scratch
          emptyDir: {}
