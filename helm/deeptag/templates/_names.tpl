{{/* Templates that speak of one component take (list $ "component"). */}}

{{/* 40 characters leave room for the longest suffix within the limits on StatefulSet and Job names. */}}
{{- define "deeptag.prefix" -}}
{{ ternary .Release.Name (printf "%s-deeptag" .Release.Name) (contains "deeptag" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "deeptag.name" -}}
{{ include "deeptag.prefix" (first .) }}-{{ last . }}
{{- end }}

{{- define "deeptag.releaseSelector" -}}
app.kubernetes.io/name: deeptag
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "deeptag.selector" -}}
{{ include "deeptag.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "deeptag.labels" -}}
{{- $ := first . -}}
{{ include "deeptag.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "deeptag.metadata" -}}
{{- $ := first . -}}
name: {{ include "deeptag.name" . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "deeptag.labels" . | nindent 2 }}
{{- end }}

{{- define "deeptag.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* Each component that listens, and who may call it. Ports, Services, addresses and network policies follow this. */}}
{{- define "deeptag.components" -}}
{{- $everyone := "[gateway, ingestion, search, clustering, classification, triton, migrate]" -}}
gateway: {port: 8000, protocol: http}
ingestion: {port: 50051, protocol: grpc, metrics: 9090, callers: [gateway]}
search: {port: 50051, protocol: grpc, metrics: 9090, callers: [gateway, ingestion]}
clustering: {port: 50051, protocol: grpc, metrics: 9090, callers: [gateway]}
classification: {port: 50051, protocol: grpc, metrics: 9090, callers: [gateway]}
triton: {port: 8001, protocol: grpc, metrics: 8002, callers: [ingestion, search, classification]}
{{- if not .Values.postgresql.url }}
postgresql: {port: 5432, protocol: postgresql, callers: {{ $everyone }}}
{{- end }}
{{- if not .Values.s3.url }}
minio: {port: 9000, protocol: s3, callers: {{ $everyone }}}
{{- end }}
{{- end }}

{{- define "deeptag.address" -}}
{{ include "deeptag.name" . }}:{{ dig (last .) "port" "" (include "deeptag.components" (first .) | fromYaml) }}
{{- end }}
