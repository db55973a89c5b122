apiVersion: 1
providers:
  - name: tmrw
    type: file
    options: {path: /etc/grafana/dashboards}
