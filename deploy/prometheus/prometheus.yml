# For Compose, whose DNS lists every replica of a service.
global:
  scrape_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: deeptag
    dns_sd_configs:
      - {type: A, port: 8000, names: [gateway]}
      - {type: A, port: 9090, names: [ingestion, search, clustering, classification]}
      - {type: A, port: 8002, names: [triton]}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: component}
