groups:
  - name: krait
    rules:
      - alert: KraitDown
        expr: up{job="krait"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: KraitTickStalled
        expr: krait_tick_age_seconds > 2
        for: 10s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers, but its game stands still."
      - alert: KraitTicksOverBudget
        expr: rate(krait_ticks_over_budget_total[2m]) / rate(krait_ticks_total[2m]) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "More than 1% of ticks on {{ $labels.instance }} are late. See the time by phase."
      - alert: KraitTicksDropped
        expr: rate(krait_ticks_dropped_total[1m]) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps dropping ticks. It is short of CPU."
      - alert: KraitSheddingLoad
        expr: krait_strain > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is overloaded, and thins snapshots or refuses joins."
      - alert: KraitNearlyFull
        expr: krait_players / krait_max_players > 0.9
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "More than 90% of the seats on {{ $labels.instance }} are taken."
      - alert: KraitClientsLosingDatagrams
        expr: >
          rate(krait_client_loss_ratio_sum[2m]) / rate(krait_client_loss_ratio_count[2m]) > 0.05
          and krait_players >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} lose more than 5% of datagrams."
      - alert: KraitKernelDroppingDatagrams
        expr: rate(krait_kernel_dropped_datagrams_total[1m]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            The kernel keeps dropping datagrams at the {{ $labels.socket }} socket of {{ $labels.instance }}.
            Raise net.core.rmem_max, or look for a flood or stalls.
      - alert: KraitFlooded
        expr: sum without (reason) (rate(krait_rejected_datagrams_total[1m])) > 1000
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} rejects more than 1,000 datagrams a second."
      - alert: KraitEventsMissed
        expr: increase(krait_events_missed_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The event stream of {{ $labels.instance }} has a gap. Its reader is slow, or its disk is full."
