//! An operator who grows one tree, and whose three others stay as they began.

use std::ops::Range;

use tamandua_dictionary::{Key, Value};
use tamandua_ledger::Outcome;
use tamandua_ledger::modules::directory::{Action, Change, Epoch, Record, Set, Sets, record_key};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ozks::{Anchor, Insertions, Leaf, Position, Tree, VrfKey, VrfPublicKey};
use tamandua_primitives::Hash;

use crate::fixture::Fixture;

pub(super) const OPERATOR: u8 = 1;
pub(super) const LONG_PERIOD_MS: u64 = 60_000;

pub(super) fn name() -> Label {
    "demo".parse().unwrap()
}

pub(super) fn vrf_key(seed: u8) -> VrfPublicKey {
    VrfKey::from_seed(&[seed; 32]).public_key()
}

pub(super) fn leaves(seeds: Range<u64>, epoch: u64) -> Vec<Leaf> {
    let leaf = |seed| Leaf {
        position: Position(Hash::of("position", &seed).0),
        commitment: Hash::of("value", &seed),
        epoch,
    };
    seeds.map(leaf).collect()
}

pub(super) struct Operator {
    pub(super) chain: Fixture,
    pub(super) tree: Tree,
    pub(super) anchors: Sets<Anchor>,
    pub(super) time_ms: u64,
    still: Tree,
}

impl Operator {
    pub(super) fn new() -> Self {
        Self::with(leaves(0..20, 0), LONG_PERIOD_MS)
    }

    pub(super) fn with(leaves: Vec<Leaf>, period_ms: u64) -> Self {
        let tree = Tree::default().insert(leaves).unwrap();
        let anchors = Sets::new(|set| Anchor { key: vrf_key(set as u8), root: tree.root() });
        let mut operator = Self { chain: Fixture::new(), still: tree.clone(), tree, anchors, time_ms: 2000 };
        assert_eq!(operator.send(OPERATOR, operator.create(period_ms)), None);
        operator
    }

    pub(super) fn create(&self, period_ms: u64) -> Action {
        Action::Create {
            name: name(),
            url: "http://localhost".parse().unwrap(),
            period_ms,
            anchors: self.anchors.into(),
        }
    }

    /// The code that `action` fails with.
    pub(super) fn send(&mut self, signer: u8, action: Action) -> Option<String> {
        let items = [self.chain.bundle(&[self.chain.transaction(signer, vec![action.into()])])];
        let verdicts = self.chain.ledger.check_block(&items, |_| None);
        let mut block = self.chain.ledger.execute(self.time_ms, verdicts.iter().flatten()).record;
        self.chain.mirror.apply(&block.changes).unwrap();
        match block.receipts.remove(0).outcome {
            Outcome::Applied { .. } => None,
            Outcome::Failed { failure, .. } => Some(failure.code().into()),
        }
    }

    pub(super) fn entry(&self) -> (Key, Value) {
        (record_key(&name()), self.chain.get(&record_key(&name())).unwrap())
    }

    pub(super) fn record(&self) -> Record {
        read_record(&self.entry().1).unwrap()
    }

    /// The next epoch, with any insertions and any root.
    pub(super) fn claiming(&self, insertions: Insertions, root: Hash) -> Epoch {
        let (mut anchors, mut sets) = (self.anchors, Sets::new(|_| self.still.prove_insertions(&[])));
        (anchors[Set::Keys].root, sets[Set::Keys]) = (root, insertions);
        Epoch { number: self.record().state.epoch + 1, anchors, change: Change::Insertions(sets.into()) }
    }

    /// An epoch that is right in itself, whatever its number.
    pub(super) fn numbered(&self, number: u64, seeds: Range<u64>) -> Epoch {
        let new = leaves(seeds, number);
        Epoch {
            number,
            ..self.claiming(self.tree.prove_insertions(&new), self.tree.insert(new).unwrap().root())
        }
    }

    pub(super) fn epoch(&self, seeds: Range<u64>) -> Epoch {
        self.numbered(self.record().state.epoch + 1, seeds)
    }

    pub(super) fn grow(&mut self, seeds: Range<u64>) {
        let epoch = self.epoch(seeds.clone());
        self.tree = self.tree.insert(leaves(seeds, epoch.number)).unwrap();
        assert_eq!(self.send(OPERATOR, Action::Publish(name(), epoch.into())), None);
    }

    #[track_caller]
    pub(super) fn refuses(&mut self, epoch: Epoch, code: &str) {
        let before = self.record();
        assert_eq!(self.send(OPERATOR, Action::Publish(name(), epoch.into())).as_deref(), Some(code));
        assert_eq!(self.record(), before);
    }
}
