global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: spamweir
    # Compose's DNS answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 8000
        refresh_interval: 10s
  # It has no targets unless Compose's sample profile runs.
  - job_name: spamweir-sample
    dns_sd_configs:
      - names: [sample-worker]
        type: A
        port: 8000
        refresh_interval: 10s
