//! An honest operator, whose one user has had new keys in each of two periods.

use tamandua_client::modules::directory::{Answer, Query};
use tamandua_client_core::modules::directory::{AccountId, DeviceList, NameProof, PeriodProof};
use tamandua_ledger::modules::directory::{Action, Change, Epoch, Set, Sets};
use tamandua_ozks::{
    Anchor, Insertions, Leaf, MemoryStore, PresenceProof, Prover, Reveal, Tree, VersionsProof,
};

use super::name;

pub(crate) const USER: &str = "alice";
pub(crate) const ACCOUNT: AccountId = AccountId([7; 16]);
pub(crate) const EPOCH: u64 = 3;
const DEVICES: [&str; 2] = ["laptop", "phone"];

/// A label, a version and a value.
type Version = (Vec<u8>, u32, Vec<u8>);

/// One set, in one period.
pub(crate) struct Side {
    prover: Prover,
    store: MemoryStore,
    pub(crate) tree: Tree,
}

impl Side {
    fn new(set: Set, epoch: u64) -> Self {
        let list = DeviceList(DEVICES.map(|device| device.parse().unwrap()).into());
        let mut versions = match set {
            Set::Keys => DEVICES.map(|device| device_key(device, 1)).into(),
            Set::Devices => vec![(ACCOUNT.0.into(), 1, list.encode())],
            Set::Usernames => vec![(USER.into(), 1, ACCOUNT.0.into())],
            Set::Decommissioned => Vec::new(),
        };
        versions.extend((0..6).map(|number| (vec![number], 1, vec![number])));
        let prover = Prover::new(&[set as u8 + 4 * epoch as u8; 32], 100);
        let mut side = Self { prover, store: MemoryStore::default(), tree: Tree::default() };
        side.add(epoch, &versions);
        side
    }

    fn add(&mut self, epoch: u64, versions: &[Version]) -> Insertions {
        let mut leaves = Vec::<Leaf>::new();
        for (label, number, value) in versions {
            let entry = self.prover.entries(epoch, &[(label, *number, value)]).remove(0);
            leaves.push(entry.leaf);
            self.store.put(label, *number, entry);
        }
        let proof = self.tree.prove_insertions(&leaves);
        self.tree = self.tree.insert(leaves).unwrap();
        proof
    }

    pub(crate) fn anchor(&self) -> Anchor {
        Anchor { key: self.prover.public_key(), root: self.tree.root() }
    }

    pub(crate) fn presence(&self, label: &[u8]) -> PresenceProof {
        self.prover.presence(&self.tree, &self.store, label).unwrap()
    }

    pub(crate) fn versions(&self, label: &[u8], known: u32, reveal: Reveal) -> VersionsProof {
        self.prover.versions(&self.tree, &self.store, label, known, reveal).unwrap()
    }
}

pub(crate) fn key_label(device: &str) -> Vec<u8> {
    ACCOUNT.key_label(&device.parse().unwrap())
}

fn device_key(device: &str, version: u32) -> Version {
    (key_label(device), version, format!("{device} {version}").into())
}

pub(crate) struct Operator {
    pub(crate) sets: Sets<Side>,
    /// The keys and the devices of the period before.
    previous: Option<[Side; 2]>,
}

impl Operator {
    /// The operator at [`EPOCH`], with the actions that led there.
    pub(crate) fn new() -> (Self, [Action; 4]) {
        let mut operator = Self { sets: Sets::new(|set| Side::new(set, 0)), previous: None };
        let url = "http://localhost".parse().unwrap();
        let create =
            Action::Create { name: name(), url, period_ms: 1000, anchors: operator.anchors().into() };
        let epochs = [operator.rekey(1, "laptop"), operator.turn(2), operator.rekey(EPOCH, "laptop")];
        let [first, second, third] = epochs.map(publish);
        (operator, [create, first, second, third])
    }

    /// An epoch that gives `device` its second key.
    pub(crate) fn rekey(&mut self, number: u64, device: &str) -> Epoch {
        let insertions = Sets::new(|set| match set {
            Set::Keys => self.sets[set].add(number, &[device_key(device, 2)]),
            Set::Usernames => {
                self.sets[set].add(number, &[1, 2, 3].map(|n| (vec![number as u8, n], 1, vec![])))
            }
            _ => self.sets[set].add(number, &[]),
        });
        Epoch { number, anchors: self.anchors(), change: Change::Insertions(insertions.into()) }
    }

    /// An epoch that starts a period.
    pub(crate) fn turn(&mut self, number: u64) -> Epoch {
        let before = Sets::new(|set| self.sets[set].tree.root());
        let renew = |set| std::mem::replace(&mut self.sets[set], Side::new(set, number));
        self.previous = Some([Set::Keys, Set::Devices].map(renew));
        Epoch { number, anchors: self.anchors(), change: Change::Period(before.into()) }
    }

    fn anchors(&self) -> Sets<Anchor> {
        Sets::new(|set| self.sets[set].anchor())
    }

    pub(crate) fn answer(&self, query: &Query) -> Answer {
        let (known, sets) = (query.known.as_ref(), &self.sets);
        let period = |[keys, devices]: [&Side; 2]| {
            let key = |device: &str| {
                let known = known.and_then(|known| known.keys.get(&device.parse().unwrap()).copied());
                keys.versions(&key_label(device), known.unwrap_or(0).min(2), query.reveal())
            };
            let lists = known.map_or(0, |known| known.devices.min(1));
            PeriodProof {
                devices: devices.versions(&ACCOUNT.0, lists, query.reveal()),
                keys: DEVICES.map(key).into(),
            }
        };
        let previous =
            self.previous.iter().filter(|_| query.history && known.is_none()).map(<[_; 2]>::each_ref);
        Answer {
            epoch: EPOCH,
            username: NameProof::Versions {
                proof: sets[Set::Usernames].versions(
                    query.username.as_str().as_bytes(),
                    query.name_versions.unwrap_or(0).min(1),
                    Reveal::All,
                ),
                notice: None,
            },
            decommissioned: Some(sets[Set::Decommissioned].presence(&ACCOUNT.0)),
            periods: previous.chain([[&sets[Set::Keys], &sets[Set::Devices]]]).map(period).collect(),
        }
    }
}

pub(crate) fn publish(epoch: Epoch) -> Action {
    Action::Publish(name(), epoch.into())
}
