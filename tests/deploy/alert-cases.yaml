# For `promtool test rules`.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - name: a healthy site, with one replica away and a job that failed long ago
    interval: 1m
    input_series:
      - &gateway {series: 'up{job="deeptag", component="gateway", instance="a"}', values: 1x60}
      - {series: 'up{job="deeptag", component="gateway", instance="b"}', values: 0x60}
      - &ingestion {series: 'up{job="deeptag", component="ingestion"}', values: 1x60}
      - &clustering {series: 'up{job="deeptag", component="clustering"}', values: 1x60}
      - &classification {series: 'up{job="deeptag", component="classification"}', values: 1x60}
      - {series: 'up{job="deeptag", component="search"}', values: 1x60}
      - {series: 'up{job="deeptag", component="triton"}', values: 1x60}
      - {series: 'deeptag_request_seconds_count{route="/readyz", status="200"}', values: 0+12x60}
      - {series: 'deeptag_request_seconds_count{route="/readyz", status="503"}', values: 3x60}
      - &served {series: 'deeptag_request_seconds_count{route="/v1/jobs", status="200"}', values: 0+100x60}
      - {series: 'deeptag_request_seconds_count{route="/v1/jobs", status="404"}', values: 0+50x60}
      - {series: 'deeptag_request_seconds_count{route="/v1/jobs", status="503"}', values: 0+1x60}
      - {series: 'deeptag_search_seconds_bucket{le="0.5"}', values: 0+99x60}
      - &searches {series: 'deeptag_search_seconds_bucket{le="1.0"}', values: 0+100x60}
      - &all-searches {series: 'deeptag_search_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'deeptag_jobs_total{kind="import", status="failed"}', values: 1x60}
      - &added {series: 'deeptag_images_total{outcome="added"}', values: 0+100x60}
      - {series: 'deeptag_images_total{outcome="failed"}', values: 0+2x60}
      - {series: 'deeptag_worker_deaths_total{component="ingestion"}', values: 0x50 1x10}
      - {series: 'nv_inference_request_failure{job="deeptag", model="resnet50"}', values: 2x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m, exp_samples: []}

  - name: everything goes wrong, and Triton has no pod at all
    interval: 1m
    input_series:
      - *gateway
      - *ingestion
      - *clustering
      - *classification
      - {series: 'up{job="deeptag", component="search"}', values: 1x30 0x30}
      - {series: 'deeptag_request_seconds_count{route="/readyz", status="503"}', values: 0+12x60}
      - *served
      - {series: 'deeptag_request_seconds_count{route="/v1/jobs", status="503"}', values: 0+10x60}
      - {series: 'deeptag_search_seconds_bucket{le="0.5"}', values: 0+50x60}
      - *searches
      - *all-searches
      - {series: 'deeptag_jobs_total{kind="first", status="failed"}', values: _x50 1x10}
      - {series: 'deeptag_jobs_total{kind="again", status="failed"}', values: 1x50 2x10}
      - *added
      - {series: 'deeptag_images_total{outcome="failed"}', values: 0+50x60}
      - {series: 'deeptag_worker_deaths_total{component="ingestion"}', values: 0+1x60}
      - {series: 'nv_inference_request_failure{job="deeptag", model="resnet50"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname, component, kind) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="DeepTagComponentDown", component="search"}', value: 1}
          - {labels: '{alertname="DeepTagComponentDown", component="triton"}', value: 1}
          - {labels: '{alertname="DeepTagNotReady"}', value: 1}
          - {labels: '{alertname="DeepTagRequestsFailing"}', value: 1}
          - {labels: '{alertname="DeepTagSearchSlow"}', value: 1}
          - {labels: '{alertname="DeepTagJobFailed", kind="first"}', value: 1}
          - {labels: '{alertname="DeepTagJobFailed", kind="again"}', value: 1}
          - {labels: '{alertname="DeepTagImagesFailing"}', value: 1}
          - {labels: '{alertname="DeepTagWorkersDying", component="ingestion"}', value: 1}
          - {labels: '{alertname="DeepTagInferenceFailing"}', value: 1}
