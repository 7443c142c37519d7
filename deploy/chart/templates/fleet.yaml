apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "throng.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaler.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  scheduling: Packed
  template:
    spec:
      container: throng
      ports:
        # The server tells its clients the outer address of the port with this name.
        - { name: quic, portPolicy: Dynamic, containerPort: 4433, protocol: UDP }
        {{- if .Values.tlsSecret }}
        - { name: http, portPolicy: Dynamic, containerPort: 8080, protocol: TCP }
        {{- end }}
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: {{ .Values.players | int }}
      template:
        metadata:
          labels:
            {{- include "throng.labels" . | nindent 12 }}
          {{- if .Values.metrics.annotations }}
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9464"
            prometheus.io/path: /metrics
          {{- end }}
        spec:
          enableServiceLinks: false
          terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
          {{- with .Values.image.pullSecrets }}
          imagePullSecrets: {{ toJson . }}
          {{- end }}
          {{- with .Values.nodeSelector }}
          nodeSelector: {{ toJson . }}
          {{- end }}
          {{- with .Values.tolerations }}
          tolerations: {{ toJson . }}
          {{- end }}
          containers:
            - name: throng
              image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              env:
                - { name: THRONG_KEY, value: /etc/throng/key }
                - { name: THRONG_METRICS, value: "0.0.0.0:9464" }
                {{- if .Values.tlsSecret }}
                - { name: THRONG_TLS_CERT, value: /etc/throng-tls/tls.crt }
                - { name: THRONG_TLS_KEY, value: /etc/throng-tls/tls.key }
                {{- else }}
                # Plain HTTP would show tokens to the network, so it is only for kubectl port-forward.
                - { name: THRONG_HTTP, value: "127.0.0.1:8080" }
                {{- end }}
                - { name: THRONG_WORLD, value: {{ .Values.world | quote }} }
                - { name: THRONG_THREADS, value: {{ .Values.threads | quote }} }
                - { name: THRONG_EMPTY_MS, value: {{ mul .Values.emptySeconds 1000 | quote }} }
                - { name: THRONG_RESERVED_MS, value: {{ mul .Values.reservedSeconds 1000 | quote }} }
                - { name: THRONG_DRAIN_MS, value: {{ mul .Values.drainSeconds 1000 | quote }} }
                - { name: THRONG_LOG_FORMAT, value: json }
                {{- range $name, $value := .Values.env }}
                - { name: {{ $name | quote }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
                {{- end }}
              resources: {{ toJson .Values.resources }}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
              volumeMounts:
                - { name: key, mountPath: /etc/throng, readOnly: true }
                {{- if .Values.tlsSecret }}
                - { name: tls, mountPath: /etc/throng-tls, readOnly: true }
                {{- end }}
                {{- if .Values.worldsConfigMap }}
                - { name: worlds, mountPath: /worlds, readOnly: true }
                {{- end }}
          volumes:
            - name: key
              secret:
                secretName: {{ .Values.key.secret | quote }}
                items:
                  - { key: {{ .Values.key.entry | quote }}, path: key }
            {{- with .Values.tlsSecret }}
            - name: tls
              secret: { secretName: {{ . | quote }} }
            {{- end }}
            {{- with .Values.worldsConfigMap }}
            - name: worlds
              configMap: { name: {{ . | quote }} }
            {{- end }}
