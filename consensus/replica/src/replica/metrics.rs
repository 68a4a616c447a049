//! What a replica tells Prometheus.

use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramTimer, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
};
use tamandua_ledger::{BlockRecord, Outcome, Summary};

pub(super) struct Metrics {
    pub(super) registry: Registry,
    pub(super) refused: IntCounter,
    height: IntGauge,
    block_time: IntGauge,
    slots: IntGauge,
    transactions: IntCounterVec,
    calls: HistogramVec,
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<C>) -> C {
    let metric = metric.expect("the name is valid");
    registry.register(Box::new(metric.clone())).expect("the name is used once");
    metric
}

impl Metrics {
    pub(super) fn new(summary: &Summary) -> Self {
        let registry = Registry::new();
        let gauge = |name, help| register(&registry, IntGauge::new(name, help));
        let transactions = Opts::new("tamandua_transactions_total", "Executed transactions");
        let calls = HistogramOpts::new("tamandua_abci_seconds", "Time in each kind of ABCI call");
        let metrics = Self {
            refused: register(
                &registry,
                IntCounter::new("tamandua_refused_items_total", "Items that failed CheckTx"),
            ),
            height: gauge("tamandua_height", "The latest committed height"),
            block_time: gauge("tamandua_block_timestamp_seconds", "The time of the latest block"),
            slots: gauge("tamandua_slots", "The size of the dictionary"),
            transactions: register(&registry, IntCounterVec::new(transactions, &["outcome"])),
            calls: register(&registry, HistogramVec::new(calls, &["call"])),
            registry,
        };
        metrics.show(summary);
        metrics
    }

    pub(super) fn time(&self, call: &str) -> HistogramTimer {
        self.calls.with_label_values(&[call]).start_timer()
    }

    pub(super) fn committed(&self, record: &BlockRecord) {
        self.show(&record.summary);
        let failed = record
            .receipts
            .iter()
            .filter(|receipt| matches!(receipt.outcome, Outcome::Failed { .. }))
            .count();
        self.transactions.with_label_values(&["failed"]).inc_by(failed as u64);
        self.transactions.with_label_values(&["applied"]).inc_by((record.receipts.len() - failed) as u64);
    }

    pub(super) fn show(&self, summary: &Summary) {
        self.height.set(summary.height().0 as i64);
        self.block_time.set((summary.time_ms / 1000) as i64);
        self.slots.set(summary.dictionary.size as i64);
    }
}
