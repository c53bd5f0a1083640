# prometheus --config.file=tools/dashboards/prometheus.yml
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: krait
    static_configs:
      # One target for each room: its `--http` address.
      - targets: ["127.0.0.1:7780"]
