# For deploy/local-stack. Give a second and a third learner --metrics-port 8742 and 8743.
global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: tmrw-server
    static_configs:
      - targets: ["127.0.0.1:8740"]
  - job_name: tmrw-learner
    static_configs:
      - targets: ["127.0.0.1:8741", "127.0.0.1:8742", "127.0.0.1:8743"]
