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
  - interval: 10s
    input_series:
      - {series: 'krait_kernel_dropped_datagrams_total{instance="full", socket="game"}', values: 0+50x60}
      - {series: 'krait_kernel_dropped_datagrams_total{instance="full", socket="webtransport"}', values: 0x60}
      - {series: 'krait_kernel_dropped_datagrams_total{instance="once", socket="game"}', values: 0x15 900x45}
    alert_rule_test:
      - {alertname: KraitKernelDroppingDatagrams, eval_time: 1m, exp_alerts: []}
      - alertname: KraitKernelDroppingDatagrams
        eval_time: 3m
        exp_alerts: &only_the_full_socket
          - exp_labels: {instance: full, socket: game, severity: warning}
            exp_annotations:
              summary: >-
                The kernel keeps dropping datagrams at the game socket of full.
                Raise net.core.rmem_max, or look for a flood or stalls.
      - {alertname: KraitKernelDroppingDatagrams, eval_time: 5m, exp_alerts: *only_the_full_socket}
