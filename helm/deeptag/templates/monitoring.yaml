{{- $component := list . "monitoring" }}
{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
    {{- with $monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "deeptag.releaseSelector" . | nindent 6 }}
  endpoints:
    {{- /* The gateway serves its metrics on its one port. The rules and the dashboard select by these two labels. */}}
    {{- range list "http" "metrics" }}
    - port: {{ . }}
      path: /metrics
      interval: 30s
      relabelings:
        - {targetLabel: job, replacement: deeptag}
        - {targetLabel: component, sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component]}
    {{- end }}
{{- end }}
{{- with $monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
    {{- with $monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- . | nindent 2 }}
{{- end }}
{{- with $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
    grafana_dashboard: "1"
data:
  deeptag.json: {{ toJson . }}
{{- end }}
