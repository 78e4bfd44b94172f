{{- $needed := false }}
{{- range .Values.secrets }}
{{- $needed = or $needed (not .name) }}
{{- end }}
{{- if $needed }}
{{- $component := list . "secrets" }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "deeptag.name" $component)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
  annotations:
    {{- /* The volumes outlive an uninstall, and are useless without these. */}}
    helm.sh/resource-policy: keep
{{- /* `helm template` cannot look anything up. Applying its output twice must fail, not lock the database away. */}}
immutable: true
data:
  {{- range include "deeptag.generatedKeys" . | fromYaml }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
