{{- range $name := list "gateway" "ingestion" "search" "clustering" "classification" "triton" }}
{{- $component := list $ $name }}
{{- $scaling := (get $.Values $name).autoscaling }}
{{- if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "deeptag.name" $component }}}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    {{- with $scaling.metrics }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.targetCPUPercent }}}
    {{- end }}
{{- end }}
{{- if $.Values.disruptionBudgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* Every pod is unready while the database is away, which must not block a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "deeptag.selector" $component | nindent 6 }}
{{- end }}
{{- end }}
