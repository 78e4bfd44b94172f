{{- range $name := list "gateway" "ingestion" "search" "clustering" "classification" }}
{{- $component := list $ $name }}
{{- $values := get $.Values $name }}
{{- $readsMasters := has $name (list "gateway" "ingestion" "search" "classification") }}
{{- $folders := ternary $.Values.imports.folders list $readsMasters }}
{{- if and (eq $name "classification") $values.gpus (not $values.train) }}
{{- fail "classification.gpus needs classification.train: only PyTorch uses that GPU" }}
{{- end }}
{{- $port := (get (include "deeptag.components" $ | fromYaml) $name).port }}
{{- $alive := printf "grpc: {port: %v, service: liveness}" $port }}
{{- $ready := printf "grpc: {port: %v}" $port }}
{{- if eq $name "gateway" }}
{{- $alive = "httpGet: {port: http, path: /healthz}" }}
{{- $ready = "httpGet: {port: http, path: /readyz}" }}
{{- end }}
---
{{ include "deeptag.deployment" $component }}
      {{- /* No fsGroup: the kubelet would change the owner of every file in an import folder. */}}
      securityContext:
        {{- include "deeptag.runAs" 1000 | nindent 8 }}
        {{- if and $readsMasters $.Values.imports.groups }}
        supplementalGroups: {{ toJson $.Values.imports.groups }}
        {{- end }}
      containers:
        - name: {{ $name }}
          image: "{{ include "deeptag.image" $ }}{{ if $values.train }}-train{{ else if $values.gpus }}-gpu{{ end }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [service, {{ $name }}]
          env:
            {{- include "deeptag.serviceEnv" $component | nindent 12 }}
            {{- if $readsMasters }}
            {{- include "deeptag.importEnv" $ | nindent 12 }}
            {{- end }}
            {{- with $.Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            {{- include "deeptag.ports" $component | nindent 12 }}
          startupProbe:
            {{ $alive }}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            {{ $alive }}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{ $ready }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- include "deeptag.lingering" $ | nindent 10 }}
          {{- include "deeptag.containerBasics" $values | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- if $values.train }}
            - {name: cache, mountPath: /cache}
            {{- end }}
            {{- range $index, $folder := $folders }}
            - {name: import-{{ $index }}, mountPath: {{ $folder.path | quote }}, readOnly: true}
            {{- end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- if $values.train }}
        - {name: cache, emptyDir: {}}
        {{- end }}
        {{- range $index, $folder := $folders }}
        - name: import-{{ $index }}
          persistentVolumeClaim: {claimName: {{ $folder.claim | quote }}, readOnly: true}
        {{- end }}
{{- end }}
