{{- /* Not a hook: a pre-install hook would wait for a bundled database that is installed after it.
The services stay unready until the schema is current. */}}
{{- $digest := list .Release.Revision .Chart.Version .Values | toJson | sha256sum | trunc 10 }}
{{- include "deeptag.job" (list . "migrate" $digest) }}
      {{- include "deeptag.podBasics" (list . .Values.migration) | nindent 6 }}
      securityContext:
        {{- include "deeptag.runAs" 1000 | nindent 8 }}
      containers:
        - name: migrate
          image: {{ include "deeptag.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [migrate]
          env:
            {{- include "deeptag.storageEnv" . | nindent 12 }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- include "deeptag.containerBasics" .Values.migration | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
