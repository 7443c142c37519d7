{{- if .Values.autoscaler.enabled }}
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: {{ .Release.Name }}
  labels:
    {{- include "throng.labels" . | nindent 4 }}
spec:
  fleetName: {{ .Release.Name }}
  policy:
    type: Buffer
    buffer:
      bufferSize: {{ .Values.autoscaler.buffer }}
      minReplicas: {{ .Values.autoscaler.minReplicas }}
      maxReplicas: {{ .Values.autoscaler.maxReplicas }}
{{- end }}
