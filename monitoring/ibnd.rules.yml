# Prometheus alerts for the metrics of `ibnd watch`. Name this file under rule_files.
groups:
  - name: ibnd
    rules:
      - alert: InfinibandCableErrors
        expr: |
          (
               increase(ibnd_port_symbol_errors_total[10m]) > 0
            or increase(ibnd_port_rcv_errors_total[10m]) > 0
            or increase(ibnd_port_link_error_recoveries_total[10m]) > 0
            or increase(ibnd_port_link_downed_total[10m]) > 0
            or increase(ibnd_port_local_link_integrity_errors_total[10m]) > 0
            or increase(ibnd_port_excessive_buffer_overrun_errors_total[10m]) > 0
          )
          * on (job, instance, guid, port) group_left (name, peer_name, peer_guid, peer_port) ibnd_port_info
        labels:
          severity: warning
        annotations:
          summary: >-
            Errors are rising at {{ $labels.name }} port {{ $labels.port }},
            on the cable to {{ $labels.peer_name }} port {{ $labels.peer_port }}

      # A host that goes down makes a burst of drops, so this waits for them to go on.
      - alert: InfinibandDroppedPackets
        expr: |
          (
               increase(ibnd_port_xmit_discards_total[10m]) > 0
            or increase(ibnd_port_rcv_remote_physical_errors_total[10m]) > 0
            or increase(ibnd_port_xmit_constraint_errors_total[10m]) > 0
            or increase(ibnd_port_rcv_constraint_errors_total[10m]) > 0
            or increase(ibnd_port_vl15_dropped_total[10m]) > 0
            or increase(ibnd_port_qp1_dropped_total[10m]) > 0
          )
          * on (job, instance, guid, port) group_left (name, peer_name, peer_guid, peer_port) ibnd_port_info
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Packets keep being dropped at {{ $labels.name }} port {{ $labels.port }},
            on the cable to {{ $labels.peer_name }} port {{ $labels.peer_port }}

      # A port that is down has no info, so the names are those that it had within the hour.
      - alert: InfinibandLinkDown
        expr: |
          (ibnd_port_state == 1)
          * on (job, instance, guid, port) group_left (name, peer_name, peer_guid, peer_port)
          topk by (job, instance, guid, port) (1, last_over_time(ibnd_port_info[1h]))
        labels:
          severity: warning
        annotations:
          summary: >-
            The link went down between {{ $labels.name }} port {{ $labels.port }}
            and {{ $labels.peer_name }} port {{ $labels.peer_port }}

      - alert: InfinibandCounterStuck
        expr: |
          ibnd_port_stuck{counter!~"xmit_wait|.*_bytes|.*_packets|rcv_switch_relay_errors"}
          * on (job, instance, guid, port) group_left (name, peer_name, peer_guid, peer_port) ibnd_port_info
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.counter }} of {{ $labels.name }} port {{ $labels.port }} is full,
            and can show no rise until it is cleared

      # All other faults: slow links, missing cables, ports that cannot be read, and so on.
      - alert: InfinibandFault
        expr: ibnd_findings{severity!="note", kind!~"rising_errors|rising_drops|link_went_down"} > 0
        for: 5m
        labels:
          severity: '{{ if eq $labels.severity "error" }}critical{{ else }}warning{{ end }}'
        annotations:
          summary: >-
            {{ $value }} of the kind {{ $labels.kind }}; the log of ibnd watch on {{ $labels.instance }} names the ports

      - alert: InfinibandNotWatched
        expr: |
          ibnd_up == 0
          or time() - ibnd_round_timestamp_seconds > 900
          or (last_over_time(ibnd_up[1h]) unless ibnd_up)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: ibnd watch on {{ $labels.instance }} has stopped, or cannot use its adapter
