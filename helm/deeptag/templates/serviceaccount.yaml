apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "deeptag.prefix" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "deeptag.releaseSelector" . | nindent 4 }}
automountServiceAccountToken: false
