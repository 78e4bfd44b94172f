{{/* Takes (list $ values-of-the-component). */}}
{{- define "deeptag.podBasics" -}}
{{- $ := first . -}}
serviceAccountName: {{ include "deeptag.prefix" $ }}
automountServiceAccountToken: false
{{- /* A Service named "deeptag" would otherwise set DEEPTAG_PORT to tcp://... */}}
enableServiceLinks: false
{{- with $.Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with pick (last .) "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes a user id. */}}
{{- define "deeptag.runAs" -}}
runAsNonRoot: true
runAsUser: {{ . }}
runAsGroup: {{ . }}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "deeptag.runAsVolumeOwner" -}}
{{ include "deeptag.runAs" . }}
fsGroup: {{ . }}
fsGroupChangePolicy: OnRootMismatch
{{- end }}

{{/* Takes the values of the component. */}}
{{- define "deeptag.containerBasics" -}}
{{- $resources := deepCopy .resources }}
{{- if .gpus }}
{{- $_ := set $resources.limits "nvidia.com/gpu" .gpus }}
{{- end -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- toYaml $resources | nindent 2 }}
{{- end }}

{{- define "deeptag.ports" -}}
{{- with get (include "deeptag.components" (first .) | fromYaml) (last .) -}}
- {name: {{ .protocol }}, containerPort: {{ .port }}}
{{- with .metrics }}
- {name: metrics, containerPort: {{ . }}}
{{- end }}
{{- end }}
{{- end }}

{{/* A Deployment, down to the parts of its pod that all six share. */}}
{{- define "deeptag.deployment" -}}
{{- $ := first . }}
{{- $values := get $.Values (last .) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "deeptag.metadata" . | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  {{- /* A first start waits for Triton's large image and its models. */}}
  progressDeadlineSeconds: 3600
  strategy:
    {{- /* A surge would wait for ever on a cluster with no spare GPU. */}}
    rollingUpdate: {{ if $values.gpus }}{maxSurge: 0, maxUnavailable: 1}{{ else }}{maxSurge: 1, maxUnavailable: 0}{{ end }}
  selector:
    matchLabels:
      {{- include "deeptag.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "deeptag.selector" . | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "deeptag.podBasics" (list $ $values) | nindent 6 }}
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "deeptag.selector" . | nindent 14 }}
{{- end }}

{{/* Goes on serving while the pod leaves its Service; SIGTERM then starts a drain of up to 25 s. */}}
{{- define "deeptag.lingering" -}}
lifecycle:
  preStop:
    sleep: {seconds: 5}
{{- end }}

{{/* A StatefulSet of one pod with one claim, named data. Takes (list $ "component" its-values). */}}
{{- define "deeptag.server" -}}
{{- $component := initial . }}
{{- $values := last . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "deeptag.metadata" $component | nindent 2 }}
spec:
  serviceName: {{ include "deeptag.name" $component }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "deeptag.selector" $component | nindent 6 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.storage.size }}}
  template:
    metadata:
      labels:
        {{- include "deeptag.selector" $component | nindent 8 }}
    spec:
      {{- include "deeptag.podBasics" (list (first .) $values) | nindent 6 }}
      terminationGracePeriodSeconds: 120
{{- end }}

{{/* A Job cannot be changed, so its name changes instead. Takes (list $ "component" suffix). */}}
{{- define "deeptag.job" -}}
{{- $ := first . }}
{{- $component := initial . -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "deeptag.name" $component }}-{{ last . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "deeptag.labels" $component | nindent 4 }}
spec:
  template:
    metadata:
      labels:
        {{- include "deeptag.selector" $component | nindent 8 }}
    spec:
      restartPolicy: Never
{{- end }}
