{{- if not .Values.postgresql.url }}
{{- $values := .Values.postgresql.bundled }}
{{- include "deeptag.server" (list . "postgresql" $values) }}
      securityContext:
        {{- include "deeptag.runAsVolumeOwner" 999 | nindent 8 }}
      containers:
        - name: postgresql
          image: {{ $values.image | quote }}
          args: [postgres, -c, max_connections={{ $values.maxConnections }}]
          env:
            - {name: POSTGRES_USER, value: deeptag}
            - {name: POSTGRES_DB, value: deeptag}
            - name: POSTGRES_PASSWORD
              valueFrom: {{ include "deeptag.secretRef" (list . "databasePassword") }}
            - {name: POSTGRES_INITDB_ARGS, value: --data-checksums}
          ports:
            {{- include "deeptag.ports" (list . "postgresql") | nindent 12 }}
          {{- /* No liveness probe: a restart would only lengthen a recovery. TCP, because set-up listens on the socket alone. */}}
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=deeptag]}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "deeptag.containerBasics" $values | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: shared-memory, mountPath: /dev/shm}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory}}
        - {name: tmp, emptyDir: {}}
{{- end }}
