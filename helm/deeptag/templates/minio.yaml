{{- if not .Values.s3.url }}
{{- $values := .Values.s3.bundled }}
{{- include "deeptag.server" (list . "minio" $values) }}
      securityContext:
        {{- include "deeptag.runAsVolumeOwner" 1000 | nindent 8 }}
      containers:
        - name: minio
          image: {{ $values.image | quote }}
          args: [server, /data/objects]
          env:
            - name: MINIO_ROOT_USER
              valueFrom: {{ include "deeptag.secretRef" (list . "s3AccessKey") }}
            - name: MINIO_ROOT_PASSWORD
              valueFrom: {{ include "deeptag.secretRef" (list . "s3SecretKey") }}
            - {name: MINIO_BROWSER, value: "off"}
            - {name: MINIO_UPDATE, value: "off"}
            - {name: MINIO_CALLHOME_ENABLE, value: "off"}
            - {name: HOME, value: /tmp}
          ports:
            {{- include "deeptag.ports" (list . "minio") | nindent 12 }}
          startupProbe:
            httpGet: {port: s3, path: /minio/health/live}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {port: s3, path: /minio/health/live}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {port: s3, path: /minio/health/ready}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "deeptag.containerBasics" $values | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
{{- end }}
