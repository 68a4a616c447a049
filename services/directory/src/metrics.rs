//! What a service tells Prometheus. No username is in it.

use prometheus::core::Collector;
use prometheus::{
    Counter, GaugeVec, HistogramOpts, HistogramTimer, HistogramVec, IntCounter, IntCounterVec, IntGauge,
    IntGaugeVec, Opts, Registry, TextEncoder,
};
use tamandua_client::modules::directory::UpdateResult;
use tamandua_ledger::Amount;
use tamandua_ledger::modules::directory::Set;

use crate::epochs::Epochs;

const SET_NAMES: [&str; 4] = ["keys", "devices", "usernames", "decommissioned"];

pub(crate) struct Metrics {
    registry: Registry,
    epoch: IntGauge,
    written_epoch: IntGauge,
    period: IntGauge,
    waiting: IntGauge,
    leaves: IntGaugeVec,
    cached_proofs: IntGaugeVec,
    /// With no labels, so that it is absent until it is known, and never a false zero.
    balance: GaugeVec,
    fees: Counter,
    setbacks: IntCounter,
    lookups: IntCounterVec,
    updates: IntCounterVec,
    work: HistogramVec,
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<C>) -> C {
    let metric = metric.expect("the name is valid");
    registry.register(Box::new(metric.clone())).expect("the name is used once");
    metric
}

fn in_tam(amount: Amount) -> f64 {
    amount.0 as f64 / Amount::TAM.0 as f64
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let registry = Registry::new();
        let opts = |name, help| Opts::new(name, help).namespace("tamandua_directory");
        let gauge = |name, help| register(&registry, IntGauge::with_opts(opts(name, help)));
        let by_set = |name, help| register(&registry, IntGaugeVec::new(opts(name, help), &["set"]));
        let by_outcome = |name, help| register(&registry, IntCounterVec::new(opts(name, help), &["outcome"]));
        let work = HistogramOpts::from(opts("work_seconds", "Time to write an epoch, or to begin a period"));
        Self {
            epoch: gauge("epoch", "The epoch that look-ups are answered from"),
            written_epoch: gauge("written_epoch", "The last epoch on disk"),
            period: gauge("period", "The period that look-ups are answered from"),
            waiting: gauge("waiting_updates", "Updates that wait for an epoch"),
            leaves: by_set("leaves", "Leaves in each tree"),
            cached_proofs: by_set("cached_vrf_proofs", "Proofs in each VRF cache"),
            balance: register(
                &registry,
                GaugeVec::new(opts("balance_tam", "What the operator has left for fees"), &[]),
            ),
            fees: register(&registry, Counter::with_opts(opts("fees_tam_total", "Fees paid for epochs"))),
            setbacks: register(
                &registry,
                IntCounter::with_opts(opts(
                    "setbacks_total",
                    "Failures to reach the chain or the operator, or to pay",
                )),
            ),
            lookups: by_outcome("lookups_total", "Look-ups and histories"),
            updates: by_outcome("updates_total", "Updates"),
            work: register(&registry, HistogramVec::new(work, &["work"])),
            registry,
        }
    }

    pub(crate) fn time(&self, work: &str) -> HistogramTimer {
        self.work.with_label_values(&[work]).start_timer()
    }

    pub(crate) fn set_balance(&self, balance: Amount) {
        self.balance.with_label_values::<&str>(&[]).set(in_tam(balance));
    }

    pub(crate) fn count_fee(&self, fee: Amount) {
        self.fees.inc_by(in_tam(fee));
    }

    pub(crate) fn count_setback(&self) {
        self.setbacks.inc();
    }

    pub(crate) fn count_lookup(&self, is_answered: bool) {
        self.lookups.with_label_values(&[if is_answered { "answered" } else { "refused" }]).inc();
    }

    pub(crate) fn count_update(&self, result: &UpdateResult) {
        self.updates
            .with_label_values(&[if matches!(result, UpdateResult::Epoch(_)) {
                "written"
            } else {
                "refused"
            }])
            .inc();
    }

    /// All of them, in Prometheus's text format.
    pub(crate) fn render(&self, epochs: &Epochs, waiting: usize) -> prometheus::Result<String> {
        let view = epochs.served();
        self.epoch.set(view.state.epoch as i64);
        self.written_epoch.set(epochs.tip().state.epoch as i64);
        self.period.set(view.state.period as i64);
        self.waiting.set(waiting as i64);
        for (set, name) in Set::ALL.into_iter().zip(SET_NAMES) {
            self.leaves.with_label_values(&[name]).set(view.current.trees[set].leaves() as i64);
            self.cached_proofs
                .with_label_values(&[name])
                .set(view.current.provers.0[set].cached_proofs() as i64);
        }
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
