{{- if .Values.ingress.host }}
{{- $gateway := list . "gateway" }}
{{- /* Room for the form around a file, so that the refusal of a large one is the gateway's, with its reason. */}}
{{- $body := printf "%dm" (add .Values.maxUploadMiB 16) }}
{{- $forNginx := dict
  "nginx.ingress.kubernetes.io/proxy-body-size" $body
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "900"
  "nginx.org/client-max-body-size" $body
  "nginx.org/proxy-read-timeout" "900s"
}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "deeptag.metadata" $gateway | nindent 2 }}
  annotations:
    {{- mergeOverwrite $forNginx .Values.ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ .Values.ingress.host | quote }}]
      secretName: {{ .Values.ingress.tlsSecret | default (include "deeptag.name" (list . "tls")) | quote }}
  rules:
    - host: {{ .Values.ingress.host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "deeptag.name" $gateway }}
                port: {name: http}
{{- end }}
