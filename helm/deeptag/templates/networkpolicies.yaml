{{- if .Values.networkPolicy.enabled }}
{{- $metricsFrom := .Values.networkPolicy.metricsFrom }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "deeptag.metadata" (list . "closed") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "deeptag.releaseSelector" . | nindent 6 }}
  policyTypes: [Ingress]
{{- range $name, $listener := include "deeptag.components" . | fromYaml }}
{{- $component := list $ $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "deeptag.selector" $component | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $listener.port }}}]
      {{- if $listener.callers }}
      from:
        {{- range $listener.callers }}
        - podSelector:
            matchLabels:
              {{- include "deeptag.selector" (list $ .) | nindent 14 }}
        {{- end }}
      {{- else if $.Values.networkPolicy.gatewayFrom }}
      from: {{ concat $.Values.networkPolicy.gatewayFrom $metricsFrom | toJson }}
      {{- end }}
    {{- /* An empty `from` would admit everyone. */}}
    {{- if and $listener.metrics $metricsFrom }}
    - ports: [{port: {{ $listener.metrics }}}]
      from: {{ toJson $metricsFrom }}
    {{- end }}
{{- end }}
{{- end }}
