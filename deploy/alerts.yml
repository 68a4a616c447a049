# Prometheus alert rules. They expect every node's `http` address in a scrape job named `tamandua`.
groups:
  - name: tamandua
    rules:
      - alert: TamanduaDown
        expr: up{job="tamandua"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Exit code 6 means that it needs an upgrade."

      - alert: TamanduaStuck
        expr: tamandua_healthy == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has no recent block, or its CometBFT does not answer."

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
