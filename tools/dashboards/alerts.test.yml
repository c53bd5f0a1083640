# promtool test rules tools/dashboards/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 10s
tests:
  - interval: 10s
    input_series:
      - {series: 'krait_ticks_total{instance="well"}', values: 0+600x60}
      - {series: 'krait_ticks_over_budget_total{instance="well"}', values: 0+1x60}
      - {series: 'krait_tick_age_seconds{instance="well"}', values: 0.01x60}
      - {series: 'krait_ticks_total{instance="slow"}', values: 0+600x60}
      - {series: 'krait_ticks_over_budget_total{instance="slow"}', values: 0+30x60}
      - {series: 'krait_tick_age_seconds{instance="stuck"}', values: 0+10x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples:
          - {labels: '{alertname="KraitTicksOverBudget", instance="slow"}', value: 1}
          - {labels: '{alertname="KraitTickStalled", instance="stuck"}', value: 1}
