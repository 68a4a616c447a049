# Prometheus alert rules. They expect every node's `http` address in a scrape job named `tamandua`.
# docs/guides/runbook.md has the cause and the remedy of each.
groups:
  - name: tamandua
    rules:
      - alert: TamanduaDown
        expr: up{job="tamandua"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Exit code 6 means that it needs an upgrade."

      # One good scrape resets the alert above, so a node that keeps crashing needs these two.
      - alert: TamanduaFlapping
        expr: avg_over_time(up{job="tamandua"}[10m]) < 0.8 and changes(up{job="tamandua"}[10m]) > 3
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps going down."

      - alert: TamanduaRestarting
        expr: changes(tamandua_start_time_seconds[15m]) > 3
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has started {{ $value }} times in 15 minutes."

      - alert: TamanduaStuck
        expr: tamandua_healthy == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has no recent block, or does not sign, or its CometBFT does not answer."

      - alert: TamanduaNotSigning
        expr: tamandua_validator_missed_in_a_row >= 20 and tamandua_validator_in_set == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has signed none of the last {{ $value }} blocks."

      - alert: TamanduaMissingBlocks
        expr: tamandua_validator_missed_blocks > 10 and tamandua_validator_missed_in_a_row < 20
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} missed {{ $value }} of the last 100 blocks."

      - alert: TamanduaLeftTheSet
        expr: tamandua_validator_in_set == 0 and max_over_time(tamandua_validator_in_set[1d]) == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is no longer a validator."

      - alert: TamanduaQuorumAtRisk
        expr: max(tamandua_silent_power / tamandua_total_power) > 0.2
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the power is not signing. At a third the chain halts."

      - alert: TamanduaDoubleSigning
        expr: tamandua_double_signers > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has seen a validator sign twice."

      - alert: TamanduaBehind
        expr: scalar(max(tamandua_height)) - tamandua_height > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} blocks behind the other nodes."

      - alert: TamanduaFewPeers
        expr: tamandua_peers < 2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} peers."

      - alert: TamanduaUpgradeNeeded
        expr: (tamandua_upgrade_height - tamandua_height) and (tamandua_upgrade_protocol_version > tamandua_build_protocol_version)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} stops in {{ $value }} blocks unless a later release is installed."

      - alert: TamanduaSlowCommits
        expr: rate(tamandua_abci_seconds_sum{call="commit"}[5m]) / rate(tamandua_abci_seconds_count{call="commit"}[5m]) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} takes {{ $value | humanizeDuration }} to write a block. Check its disk."
