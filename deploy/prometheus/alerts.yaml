# Targets carry job="deeptag" and a component label, from prometheus.yml or the chart's ServiceMonitor.
groups:
  - name: deeptag
    rules:
      # A component with no replica left has no `up` series at all, hence absent().
      - alert: DeepTagComponentDown
        expr: |
          max by (namespace, component) (up{job="deeptag"}) == 0
          or absent(up{job="deeptag", component="gateway"})
          or absent(up{job="deeptag", component="ingestion"})
          or absent(up{job="deeptag", component="search"})
          or absent(up{job="deeptag", component="clustering"})
          or absent(up{job="deeptag", component="classification"})
          or absent(up{job="deeptag", component="triton"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.component }} answers."

      # An unready gateway gets no traffic, so its probes are the only requests that fail.
      - alert: DeepTagNotReady
        expr: |
          sum by (namespace) (rate(deeptag_request_seconds_count{route="/readyz", status="503"}[2m]))
          / sum by (namespace) (rate(deeptag_request_seconds_count{route="/readyz"}[2m])) > 0.9
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The gateway is not ready. Look at PostgreSQL and the migration job.

      - alert: DeepTagRequestsFailing
        expr: |
          sum by (namespace) (rate(deeptag_request_seconds_count{route=~"/v1/.*", status=~"5.."}[5m]))
          / sum by (namespace) (rate(deeptag_request_seconds_count{route=~"/v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of API requests fail. Look at the services' logs, S3 and free disk space.

      - alert: DeepTagSearchSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, le) (rate(deeptag_search_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One search in twenty takes over half a second. Give search more CPU or replicas.

      # A counter's series begins at 1 with the first failure, which increase() does not see.
      - alert: DeepTagJobFailed
        expr: |
          sum by (namespace, kind) (
            increase(deeptag_jobs_total{status="failed"}[30m]) > 0
            or (deeptag_jobs_total{status="failed"} unless deeptag_jobs_total{status="failed"} offset 30m)
          )
        labels: {severity: warning}
        annotations:
          summary: "A job of kind {{ $labels.kind }} failed. `deeptag jobs` gives the reason."

      - alert: DeepTagImagesFailing
        expr: |
          sum by (namespace) (rate(deeptag_images_total{outcome="failed"}[15m]))
          / sum by (namespace) (rate(deeptag_images_total[15m])) > 0.2
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of incoming files are refused. The import's report gives each reason.

      - alert: DeepTagWorkersDying
        expr: sum by (namespace, component) (increase(deeptag_worker_deaths_total[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.component }} keep dying. Its memory limit may be too low."

      - alert: DeepTagInferenceFailing
        expr: sum by (namespace, model) (rate(nv_inference_request_failure{job="deeptag"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Triton keeps failing requests for {{ $labels.model }}."
