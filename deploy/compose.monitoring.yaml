# On top of compose.yaml: Prometheus with the alert rules, and Grafana with the dashboard.
services:
  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    networks: [monitoring, services, inference]
    cap_drop: [ALL]
    restart: unless-stopped

  grafana:
    image: docker.io/grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-env first}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/deeptag.json:/etc/grafana/dashboards/deeptag.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    networks: [outside, monitoring]
    cap_drop: [ALL]
    restart: unless-stopped

networks:
  monitoring: {internal: true}

volumes:
  prometheus: {}
  grafana: {}
