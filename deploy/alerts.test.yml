# For `promtool test rules`. Each case lists all the alerts that fire.
rule_files: [alerts.yml, service-alerts.yml]
evaluation_interval: 15s

tests:
  - name: a healthy validator with one restart, and a sentry, raise nothing
    interval: 15s
    input_series:
      - { series: 'up{job="tamandua"}', values: 1x20 0 1x60 }
      - { series: 'tamandua_start_time_seconds', values: 1x20 2x60 }
      - { series: 'tamandua_healthy', values: 1x20 0 0 1x60 }
      - { series: 'tamandua_peers', values: 3x80 }
      - { series: 'tamandua_validator_in_set{instance="a"}', values: 1x80 }
      - { series: 'tamandua_validator_in_set{instance="b"}', values: 0x80 }
      - { series: 'tamandua_validator_missed_blocks{instance="a"}', values: 3x80 }
      - { series: 'tamandua_validator_missed_in_a_row{instance="a"}', values: 1x80 }
      - { series: 'tamandua_silent_power', values: 1x80 }
      - { series: 'tamandua_total_power', values: 10x80 }
      - { series: 'tamandua_double_signers', values: 0x80 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: []

  - name: a node that is down
    interval: 15s
    input_series:
      - { series: 'up{job="tamandua"}', values: 1x4 0x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="TamanduaDown"}', value: 1 }

  - name: a crash loop that a scrape sometimes finds up
    interval: 15s
    input_series:
      - { series: 'up{job="tamandua"}', values: 1 0 0 1 0 0 1 0 0 1 0 0 1 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="TamanduaFlapping"}', value: 1 }

  - name: a crash loop that every scrape finds up
    interval: 15s
    input_series:
      - { series: 'up{job="tamandua"}', values: 1x20 }
      - { series: 'tamandua_start_time_seconds', values: 0+15x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="TamanduaRestarting"}', value: 1 }

  - name: no blocks and no peers
    interval: 15s
    input_series:
      - { series: 'tamandua_healthy', values: 0x40 }
      - { series: 'tamandua_peers', values: 0x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="TamanduaStuck"}', value: 1 }
          - { labels: '{alertname="TamanduaFewPeers"}', value: 1 }

  - name: one of four validators is silent
    interval: 15s
    input_series:
      - { series: 'tamandua_validator_in_set', values: 1x60 }
      - { series: 'tamandua_validator_missed_in_a_row', values: 0+15x60 }
      - { series: 'tamandua_validator_missed_blocks', values: 100x60 }
      - { series: 'tamandua_silent_power', values: 10x60 }
      - { series: 'tamandua_total_power', values: 40x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="TamanduaNotSigning"}', value: 1 }
          - { labels: '{alertname="TamanduaQuorumAtRisk"}', value: 1 }

  - name: a validator is often late
    interval: 15s
    input_series:
      - { series: 'tamandua_validator_missed_blocks', values: 30x60 }
      - { series: 'tamandua_validator_missed_in_a_row', values: 1x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="TamanduaMissingBlocks"}', value: 1 }

  - name: a validator signed twice, and was voted out
    interval: 15s
    input_series:
      - { series: 'tamandua_validator_in_set', values: 1x4 0x4 }
      - { series: 'tamandua_double_signers', values: 1x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - { labels: '{alertname="TamanduaLeftTheSet"}', value: 1 }
          - { labels: '{alertname="TamanduaDoubleSigning"}', value: 1 }

  - name: a node with a slow disk falls behind
    interval: 15s
    input_series:
      - { series: 'tamandua_height{instance="a"}', values: 200+15x60 }
      - { series: 'tamandua_height{instance="b"}', values: 0+5x60 }
      - { series: 'tamandua_abci_seconds_sum{call="commit"}', values: 0+5x60 }
      - { series: 'tamandua_abci_seconds_count{call="commit"}', values: 0+5x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="TamanduaBehind"}', value: 1 }
          - { labels: '{alertname="TamanduaSlowCommits"}', value: 1 }

  - name: an upgrade that the build lacks
    interval: 15s
    input_series:
      - { series: 'tamandua_height', values: 5x4 }
      - { series: 'tamandua_upgrade_height', values: 900x4 }
      - { series: 'tamandua_upgrade_protocol_version', values: 3x4 }
      - { series: 'tamandua_build_protocol_version', values: 2x4 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="TamanduaUpgradeNeeded"}', value: 1 }

  - name: a service runs out of funds
    interval: 15s
    input_series:
      - { series: 'tamandua_directory_balance_tam', values: 99x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="TamanduaServiceLowOnFees"}', value: 1 }
