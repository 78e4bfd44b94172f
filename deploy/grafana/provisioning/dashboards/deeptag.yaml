apiVersion: 1
providers:
  - name: DeepTag
    type: file
    options: {path: /etc/grafana/dashboards}
