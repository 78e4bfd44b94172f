{{- $component := list . "triton" }}
{{- $listener := (include "deeptag.components" . | fromYaml).triton }}
{{- $folder := include "deeptag.modelsFolder" . }}
{{- include "deeptag.deployment" $component }}
      securityContext:
        {{- include "deeptag.runAs" 1000 | nindent 8 }}
      initContainers:
        {{- if .Values.models.sharedClaim }}
        - name: await-models
          image: {{ include "deeptag.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [sh, -c, "until test -e {{ $folder }}.written; do sleep 2; done"]
          {{- include "deeptag.containerBasics" .Values.models | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
        {{- else }}
        {{- include "deeptag.modelWriters" (list . $folder) | nindent 8 }}
        {{- end }}
      containers:
        - name: triton
          image: {{ .Values.triton.image | quote }}
          command: [tritonserver]
          args:
            - --model-repository={{ $folder }}
            - --model-repository=/own-models
            - --model-control-mode=poll
            - --repository-poll-secs=2
            {{- /* One imported model that does not load must not take the others down. */}}
            - --exit-on-error=false
            - --strict-readiness=false
            - --grpc-port={{ $listener.port }}
            - --metrics-port={{ $listener.metrics }}
            - --exit-timeout-secs=25
            {{- /* A gRPC client looks for new replicas only when a connection ends. */}}
            - --grpc-max-connection-age=60000
          env:
            - {name: HOME, value: /tmp}
            {{- if not .Values.triton.gpus }}
            {{- /* The image asks for every GPU of its node, whether or not the pod was given one. */}}
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
            {{- end }}
          ports:
            {{- include "deeptag.ports" $component | nindent 12 }}
            - {name: health, containerPort: 8000}
          {{- /* Half an hour, for TensorRT to build its engines. */}}
          startupProbe:
            httpGet: {port: health, path: /v2/models/{{ first .Values.models.required }}/ready}
            periodSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: {port: health, path: /v2/health/live}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {port: health, path: /v2/health/ready}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "deeptag.lingering" . | nindent 10 }}
          {{- include "deeptag.containerBasics" .Values.triton | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: own-models, mountPath: /own-models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
        - name: own-models
          image: {{ include "deeptag.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [triton-repository, /own-models, --follow{{ if .Values.triton.gpus }}, --gpu{{ end }}]
          env:
            {{- include "deeptag.storageEnv" . | nindent 12 }}
            {{- include "deeptag.instancesEnv" . | nindent 12 }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- include "deeptag.containerBasics" .Values.models.follower | nindent 10 }}
          volumeMounts:
            - {name: own-models, mountPath: /own-models}
            - {name: data, mountPath: /data}
      volumes:
        - {name: own-models, emptyDir: {}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.models.sharedClaim }}
        - name: models
          persistentVolumeClaim: {claimName: {{ . | quote }}, readOnly: true}
        {{- else }}
        - {name: models, emptyDir: {}}
        {{- include "deeptag.modelWriterVolumes" . | nindent 8 }}
        {{- end }}
