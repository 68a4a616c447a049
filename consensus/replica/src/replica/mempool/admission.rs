//! An item's way into the mempool, from its cheapest check to its dearest. The ledger's lock is held only to look at
//! its claims.

use std::cell::LazyCell;

use tamandua_ledger::{Protocol, Rejection};
use tamandua_primitives::{Hash, SigningKey};

use super::budget::{Source, hashing_ns, misreading_ns, proof_ns, reading_ns, signatures_ns};
use super::seal::{self, Sealer};
use super::{Arrival, Refusal, cache_key};
use crate::replica::{Replica, State};

struct Offered<'a> {
    item: &'a [u8],
    key: Hash,
    arrival: Arrival,
    source: Source,
    /// On it so far.
    spent_ns: u64,
}

impl Replica {
    /// Has [`vouching_for`](Self::vouching_for) seal items under `key`, once the chain's nodes all know seals.
    pub fn seal_with(&self, key: SigningKey) {
        *self.0.sealer.lock() = Some(Sealer::new(key));
    }

    /// Runs `submit`, which offers the engine `item`: a refill, or a bundle that this node proved, of transactions whose
    /// signatures it has checked. The mempool checks neither again.
    pub fn vouching_for<T>(&self, mut item: Vec<u8>, submit: impl FnOnce(Vec<u8>) -> T) -> T {
        let (key, tip) = (cache_key(&item), self.tip());
        *self.0.own.lock() = Some((item.len(), key));
        if let Some(sealer) = self.0.sealer.lock().as_mut().filter(|_| tip.protocol.has_seals) {
            item = sealer.seal((self.chain().hash, tip.summary.height()), item, key);
        }
        let result = submit(item);
        *self.0.own.lock() = None;
        result
    }

    pub(crate) fn admit(&self, bytes: &[u8], arrival: Arrival) -> Result<(), Refusal> {
        let _timer = self.0.metrics.time("check");
        let (seal, item) = seal::open(bytes);
        let offered = |key, source| Offered { item, key, arrival, source, spent_ns: hashing_ns(bytes.len()) };
        if arrival != Arrival::New {
            return self.judge(&mut offered(cache_key(item), Source::Stranger)).map(drop);
        }
        // A flood is turned away before it is hashed.
        let key = LazyCell::new(|| cache_key(item));
        let is_true = |seal: &seal::Seal| seal.is_true(self.chain().hash, *key);
        let own = *self.0.own.lock();
        let source = match own {
            Some((len, own)) if len == item.len() && own == *key => Some(Source::Own),
            _ => self.0.budget.lock().source(item.len(), seal.as_ref(), is_true),
        };
        let result = source.ok_or(Refusal::Flooded).and_then(|source| {
            let mut offered = offered(*key, source);
            let verdict = self.judge(&mut offered);
            match (&verdict, &seal) {
                (Err(_), _) => self.0.budget.lock().charge(source, item.len(), offered.spent_ns),
                (Ok(cost_ns @ 1..), Some(seal)) if is_true(seal) => {
                    self.0.budget.lock().credit(seal, *cost_ns)
                }
                _ => {}
            }
            verdict.map(drop)
        });
        result.inspect_err(|_| self.0.metrics.refused.inc())
    }

    /// Books an item if it may wait, and gives the credit that it earns.
    fn judge(&self, offered: &mut Offered<'_>) -> Result<u64, Refusal> {
        let (protocol, turn) = {
            let State { ledger, mempool, .. } = &mut *self.0.state.lock();
            if let Some(checked) = mempool.cached(offered.key, ledger.protocol()) {
                offered.spent_ns += reading_ns(checked.decoded().load().weight) / 8;
                let claims = mempool.claims(ledger, checked.decoded(), offered.arrival, offered.source)?;
                return Ok(mempool.book(offered.item, offered.key, checked, claims));
            }
            mempool.recall_refusal(ledger.height(), offered.key)?;
            (ledger.protocol(), mempool.turn(ledger))
        };
        let verdict = self.judge_anew(offered, protocol);
        // Every peer that has an item offers it. Whether there is room depends on who does.
        if let Some(refusal) = verdict.as_ref().err().filter(|refusal| !matches!(refusal, Refusal::Full)) {
            let State { ledger, mempool, .. } = &mut *self.0.state.lock();
            if mempool.turn(ledger) == turn {
                mempool.remember_refusal(ledger.height(), offered.key, refusal.clone());
            }
        }
        verdict
    }

    fn judge_anew(&self, offered: &mut Offered<'_>, protocol: &Protocol) -> Result<u64, Refusal> {
        let Offered { item, key, arrival, source, .. } = *offered;
        let decoded = protocol.decode(item).map_err(Rejection::from);
        let decoded = decoded.inspect_err(|_| offered.spent_ns += misreading_ns(item.len()))?;
        offered.spent_ns += reading_ns(decoded.load().weight);
        let (proof_ns, signatures_ns) = (proof_ns(decoded.item()), signatures_ns(decoded.item()));
        let (check, mut claims, turn) = {
            let State { ledger, mempool, .. } = &mut *self.0.state.lock();
            let claims = mempool.claims(ledger, &decoded, arrival, source)?;
            (ledger.begin_check(decoded, source == Source::Own)?, claims, mempool.turn(ledger))
        };
        let checked = check.finish();
        offered.spent_ns += proof_ns + if let Err(Rejection::Proof(_)) = checked { 0 } else { signatures_ns };
        let checked = checked?;

        let State { ledger, mempool, .. } = &mut *self.0.state.lock();
        if mempool.turn(ledger) != turn {
            claims = mempool.claims(ledger, checked.decoded(), arrival, source)?;
        }
        Ok(mempool.book(item, key, checked, claims))
    }
}
