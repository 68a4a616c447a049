//! What a service says of itself. No figure is about one client, and no label comes from a request.

use prometheus::{Gauge, IntCounterVec, IntGauge, Opts, Registry, TextEncoder};

const VALID: &str = "the metric's name is valid, and its own";

pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) requests: IntCounterVec,
    pub(crate) counted: IntCounterVec,
    pub(crate) balance: Gauge,
    pub(crate) height: IntGauge,
    pub(crate) waiting: IntGauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("tamandua_telemetry");
        let counters =
            |name, help, labels: &[&str]| IntCounterVec::new(opts(name, help), labels).expect(VALID);
        let gauge = |name, help| IntGauge::with_opts(opts(name, help)).expect(VALID);
        let metrics = Self {
            registry: Registry::new(),
            requests: counters("requests_total", "Requests, by how they ended.", &["resource", "outcome"]),
            counted: counters("counted_total", "Tokens issued, or reports stored.", &["tenant"]),
            balance: Gauge::with_opts(opts("balance_tam", "What is left to pay fees with.")).expect(VALID),
            height: gauge("height", "The newest verified height."),
            waiting: gauge("waiting_counts", "Counts that are waiting for a block."),
        };
        let register = |metric| metrics.registry.register(metric).expect(VALID);
        register(Box::new(metrics.requests.clone()));
        register(Box::new(metrics.counted.clone()));
        register(Box::new(metrics.balance.clone()));
        register(Box::new(metrics.height.clone()));
        register(Box::new(metrics.waiting.clone()));
        metrics
    }

    pub(crate) fn text(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("writing to memory cannot fail")
    }
}
