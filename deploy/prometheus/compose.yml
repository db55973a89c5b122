# For deploy/compose.yml. Docker's DNS lists every replica of a service.
global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: tmrw-server
    authorization: {credentials_file: /run/secrets/token}
    dns_sd_configs:
      - {names: [server], type: A, port: 8740}
  - job_name: tmrw-learner
    authorization: {credentials_file: /run/secrets/token}
    dns_sd_configs:
      - {names: [learner], type: A, port: 8741}
