# For `promtool test rules`: the alerts that take minutes to fire.
rule_files: [../../../monitoring/ibnd.rules.yml]
tests:
  - name: old and cleared errors, a burst of drops, a free port and a note fire nothing
    interval: 1m
    input_series:
      - {series: 'ibnd_port_info{guid="a",port="1",name="leaf",peer_name="host",peer_port="2"}', values: 1x60}
      - {series: 'ibnd_port_symbol_errors_total{guid="a",port="1"}', values: 500x20 0x40}
      - {series: 'ibnd_port_xmit_discards_total{guid="a",port="1"}', values: 0x20 900x40}
      - {series: 'ibnd_port_stuck{guid="a",port="1",counter="xmit_bytes"}', values: 1x60}
      - {series: 'ibnd_port_state{guid="a",port="9"}', values: 1x60}
      - {series: 'ibnd_findings{kind="past_errors",severity="note"}', values: 1x60}
      - {series: ibnd_up, values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 55m, exp_samples: []}

  - name: drops that go on, a stuck counter and a fault
    interval: 1m
    input_series:
      - {series: 'ibnd_port_info{guid="a",port="1",name="leaf",peer_name="host",peer_port="2"}', values: 1x30}
      - {series: 'ibnd_port_xmit_discards_total{guid="a",port="1"}', values: 0+5x30}
      - {series: 'ibnd_port_stuck{guid="a",port="1",counter="symbol_errors"}', values: 1x30}
      - {series: 'ibnd_findings{instance="x",kind="unread_counters",severity="error"}', values: 2x30}
    alert_rule_test:
      - alertname: InfinibandDroppedPackets
        eval_time: 20m
        exp_alerts:
          - exp_labels: {guid: a, port: 1, name: leaf, peer_name: host, peer_port: 2, severity: warning}
            exp_annotations: {summary: 'Packets keep being dropped at leaf port 1, on the cable to host port 2'}
      - alertname: InfinibandCounterStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: {guid: a, port: 1, name: leaf, peer_name: host, peer_port: 2, counter: symbol_errors, severity: info}
            exp_annotations: {summary: 'symbol_errors of leaf port 1 is full, and can show no rise until it is cleared'}
      - alertname: InfinibandFault
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: x, kind: unread_counters, severity: critical}
            exp_annotations: {summary: '2 of the kind unread_counters; the log of ibnd watch on x names the ports'}

  - name: a watcher without its adapter, one that is gone, and one whose file has grown old
    interval: 1m
    input_series:
      - {series: 'ibnd_up{instance="adapter"}', values: 1x5 0x25}
      - {series: 'ibnd_up{instance="gone"}', values: 1x5 stale}
      - {series: 'ibnd_round_timestamp_seconds{instance="old"}', values: 0x30}
      - {series: 'ibnd_round_timestamp_seconds{instance="well"}', values: 0+60x30}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="InfinibandNotWatched",alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{instance="adapter"}', value: 1}
          - {labels: '{instance="gone"}', value: 1}
          - {labels: '{instance="old"}', value: 1}
