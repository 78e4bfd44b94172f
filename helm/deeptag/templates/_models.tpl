{{/* Init containers. Takes (list $ folder). Only a backbone that is named can fail the command. */}}
{{- define "deeptag.modelWriters" -}}
{{- $ := first . -}}
{{ include "deeptag.modelWriter" (list $ (last .) "required" $.Values.models.required) }}
{{- if $.Values.models.others }}
{{ include "deeptag.modelWriter" (list $ (last .) "other" list) }}
{{- end }}
{{- end }}

{{/* Takes (list $ folder adjective backbones). */}}
{{- define "deeptag.modelWriter" -}}
{{- $ := first . -}}
- name: write-{{ index . 2 }}-models
  image: {{ include "deeptag.image" $ | quote }}
  imagePullPolicy: {{ $.Values.image.pullPolicy }}
  args:
    - triton-repository
    - {{ index . 1 }}
    - --backend=onnxruntime
    {{- if $.Values.triton.gpus }}
    - --gpu
    {{- end }}
    {{- range last . }}
    - --model={{ . }}
    {{- end }}
  env:
    - {name: DEEPTAG_MODEL_CACHE, value: /cache/models}
    {{- include "deeptag.instancesEnv" $ | nindent 4 }}
    {{- if $.Values.models.weightsClaim }}
    - {name: DEEPTAG_WEIGHTS_DIR, value: /weights}
    {{- end }}
    {{- with $.Values.env }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- include "deeptag.containerBasics" $.Values.models | nindent 2 }}
  volumeMounts:
    - {name: models, mountPath: /models}
    - {name: cache, mountPath: /cache}
    - {name: tmp, mountPath: /tmp}
    {{- if $.Values.models.weightsClaim }}
    - {name: weights, mountPath: /weights, readOnly: true}
    {{- end }}
{{- end }}

{{/* On a CPU, Triton runs this many single-threaded instances of each model. */}}
{{- define "deeptag.instancesEnv" -}}
{{- $cpus := toString .Values.triton.resources.limits.cpu -}}
- name: DEEPTAG_WORKERS
  value: {{ divf (trimSuffix "m" $cpus) (ternary 1000 1 (hasSuffix "m" $cpus)) | ceil | quote }}
{{- end }}

{{- define "deeptag.modelWriterVolumes" -}}
- {name: cache, emptyDir: {}}
{{- with .Values.models.weightsClaim }}
- name: weights
  persistentVolumeClaim: {claimName: {{ . | quote }}, readOnly: true}
{{- end }}
{{- end }}

{{/* Changes with all that the Job's pod is made from, so that no Job rewrites a folder that Triton is reading. */}}
{{- define "deeptag.modelsDigest" -}}
{{- $placement := include "deeptag.podBasics" (list . .Values.models) }}
{{- list (include "deeptag.modelWriters" (list . "")) $placement .Values.models .Chart.Version | toJson | sha256sum | trunc 10 }}
{{- end }}

{{- define "deeptag.modelsFolder" -}}
/models/{{ if .Values.models.sharedClaim }}{{ include "deeptag.modelsDigest" . }}{{ else }}repository{{ end }}
{{- end }}
