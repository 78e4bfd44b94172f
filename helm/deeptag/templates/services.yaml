{{- range $name, $listener := include "deeptag.components" . | fromYaml }}
{{- $component := list $ $name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
spec:
  {{- if eq $name "gateway" }}
  type: {{ $.Values.gateway.serviceType }}
  {{- else if eq $listener.protocol "grpc" }}
  {{- /* Behind one virtual address, a gRPC channel would stay with one pod. */}}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "deeptag.selector" $component | nindent 4 }}
  ports:
    - {name: {{ $listener.protocol }}, port: {{ $listener.port }}, targetPort: {{ $listener.protocol }}}
    {{- with $listener.metrics }}
    - {name: metrics, port: {{ . }}, targetPort: metrics}
    {{- end }}
{{- end }}
