apiVersion: 1
providers:
  - name: spamweir
    type: file
    options:
      path: /etc/grafana/dashboards
