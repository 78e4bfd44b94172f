{{/* Takes (list $ "apiKey"). */}}
{{- define "deeptag.secretRef" -}}
{{- $ := first . }}
{{- $given := get $.Values.secrets (last .) -}}
{{- if $given.name -}}
{secretKeyRef: {{ toJson $given }}}
{{- else -}}
{secretKeyRef: {name: {{ include "deeptag.name" (list $ "secrets") }}, key: {{ get (include "deeptag.generatedKeys" $ | fromYaml) (last .) }}}}
{{- end }}
{{- end }}

{{- define "deeptag.generatedKeys" -}}
apiKey: api-key
serviceToken: service-token
databasePassword: database-password
s3AccessKey: s3-access-key
s3SecretKey: s3-secret-key
{{- end }}

{{- define "deeptag.storageEnv" -}}
{{- if and .Values.postgresql.url (not .Values.secrets.databasePassword.name) }}
{{- fail "postgresql.url needs secrets.databasePassword.name: the Secret that holds that server's password" }}
{{- end }}
{{- if and .Values.s3.url (not (and .Values.secrets.s3AccessKey.name .Values.secrets.s3SecretKey.name)) }}
{{- fail "s3.url needs secrets.s3AccessKey.name and secrets.s3SecretKey.name: the Secret that holds that server's keys" }}
{{- end -}}
- name: DEEPTAG_DATA
  value: /data
- name: DEEPTAG_DATABASE_URL
  value: {{ .Values.postgresql.url | default (printf "postgresql://deeptag@%s/deeptag" (include "deeptag.address" (list . "postgresql"))) | quote }}
- name: DEEPTAG_DATABASE_PASSWORD
  valueFrom: {{ include "deeptag.secretRef" (list . "databasePassword") }}
- name: DEEPTAG_S3_URL
  value: {{ .Values.s3.url | default (printf "http://%s" (include "deeptag.address" (list . "minio"))) | quote }}
- name: DEEPTAG_S3_BUCKET
  value: {{ .Values.s3.bucket | quote }}
{{- with .Values.s3.region }}
- name: DEEPTAG_S3_REGION
  value: {{ . | quote }}
{{- end }}
- name: DEEPTAG_S3_ACCESS_KEY
  valueFrom: {{ include "deeptag.secretRef" (list . "s3AccessKey") }}
- name: DEEPTAG_S3_SECRET_KEY
  valueFrom: {{ include "deeptag.secretRef" (list . "s3SecretKey") }}
{{- end }}

{{- define "deeptag.serviceEnv" -}}
{{- $ := first . }}
{{- $name := last . }}
{{- $components := include "deeptag.components" $ | fromYaml }}
{{- $own := get $components $name -}}
{{ include "deeptag.storageEnv" $ }}
- name: DEEPTAG_HOST
  value: 0.0.0.0
- name: DEEPTAG_PORT
  value: {{ $own.port | quote }}
{{- with $own.metrics }}
- name: DEEPTAG_METRICS_PORT
  value: {{ . | quote }}
{{- end }}
- name: DEEPTAG_MAX_UPLOAD_BYTES
  value: {{ mul $.Values.maxUploadMiB 1048576 | quote }}
{{- /* Both would otherwise count the node's cores. */}}
{{- range list "DEEPTAG_WORKERS" "OMP_NUM_THREADS" }}
- name: {{ . }}
  valueFrom: {resourceFieldRef: {resource: limits.cpu}}
{{- end }}
- name: DEEPTAG_SERVICE_TOKEN
  valueFrom: {{ include "deeptag.secretRef" (list $ "serviceToken") }}
{{- if eq $name "gateway" }}
- name: DEEPTAG_API_KEY
  valueFrom: {{ include "deeptag.secretRef" (list $ "apiKey") }}
{{- with $.Values.ingress.host }}
- name: DEEPTAG_PUBLIC_URL
  value: {{ printf "https://%s" . | quote }}
{{- end }}
{{- end }}
{{- range $callee, $listener := $components }}
{{- if and (eq $listener.protocol "grpc") (has $name $listener.callers) }}
- name: DEEPTAG_{{ upper $callee }}_ADDRESS
  value: {{ include "deeptag.address" (list $ $callee) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- define "deeptag.importEnv" -}}
{{- $paths := list }}
{{- range .Values.imports.folders }}
{{- $paths = append $paths .path }}
{{- end -}}
- name: DEEPTAG_IMPORT_ROOTS
  value: {{ join ":" $paths | quote }}
- name: DEEPTAG_IMPORT_BUCKETS
  value: {{ join "," .Values.imports.buckets | quote }}
{{- end }}
