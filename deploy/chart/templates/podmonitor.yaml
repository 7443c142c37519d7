{{- if .Values.metrics.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "throng.labels" . | nindent 4 }}
    {{- with .Values.metrics.podMonitorLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "throng.labels" . | nindent 6 }}
  podMetricsEndpoints:
    # Agones gives the container's ports no names.
    - portNumber: 9464
      relabelings:
        - { targetLabel: job, replacement: throng }
{{- end }}
