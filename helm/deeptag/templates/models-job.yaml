{{- if .Values.models.sharedClaim }}
{{- $folder := include "deeptag.modelsFolder" . }}
{{- include "deeptag.job" (list . "models" (include "deeptag.modelsDigest" .)) }}
      {{- include "deeptag.podBasics" (list . .Values.models) | nindent 6 }}
      securityContext:
        {{- include "deeptag.runAsVolumeOwner" 1000 | nindent 8 }}
      initContainers:
        {{- include "deeptag.modelWriters" (list . $folder) | nindent 8 }}
      containers:
        - name: announce-models
          image: {{ include "deeptag.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [touch, {{ $folder }}.written]
          {{- include "deeptag.containerBasics" .Values.models | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: models
          persistentVolumeClaim: {claimName: {{ .Values.models.sharedClaim | quote }}}
        {{- include "deeptag.modelWriterVolumes" . | nindent 8 }}
{{- end }}
