# Prometheus rules for the services of a directory and of a telemetry tenant.
groups:
  - name: tamandua-services
    rules:
      - alert: TamanduaServiceLowOnFees
        expr: tamandua_directory_balance_tam < 100 or tamandua_telemetry_balance_tam < 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} TAM left, and stops writing to the chain when it cannot pay."
