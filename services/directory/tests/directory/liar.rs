//! An operator who publishes whatever validators let through, and answers with whatever it likes.

use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_client::modules::directory::*;
use tamandua_client_core::modules::directory::notice;
use tamandua_error::HttpError;
use tamandua_ledger::modules::directory::{Action, Change, Epoch, Set, Sets, State};
use tamandua_ozks::{Anchor, MemoryStore, Prover, Reveal, Store, Tree};

use crate::world::{Reader, World, device, key, name, wait_for};

/// The one account, which is alice's.
const ID: AccountId = AccountId([7; 16]);

pub(crate) type Version = (Set, Vec<u8>, u32, Vec<u8>);

pub(crate) fn list(version: u32, devices: &[&str]) -> Version {
    (
        Set::Devices,
        ID.0.into(),
        version,
        DeviceList(devices.iter().map(|name| device(name)).collect()).encode(),
    )
}

pub(crate) fn key_of(name: &str, version: u32, number: u8) -> Version {
    (Set::Keys, ID.key_label(&device(name)), version, key(number).as_bytes().into())
}

pub(crate) fn username(name: &str, version: u32, is_held: bool) -> Version {
    (Set::Usernames, name.into(), version, if is_held { ID.0.into() } else { Vec::new() })
}

pub(crate) fn decommission() -> Version {
    (Set::Decommissioned, ID.0.into(), 1, Vec::new())
}

#[derive(Clone)]
pub(crate) struct Part {
    prover: Arc<Prover>,
    pub(crate) tree: Tree,
    store: MemoryStore,
}

impl Part {
    fn new(set: Set, period: u64) -> Self {
        let prover = Prover::new(&[4 * period as u8 + set as u8; 32], 0).into();
        Self { prover, tree: Tree::default(), store: MemoryStore::default() }
    }
}

/// What the liar answers from.
#[derive(Clone)]
pub(crate) struct Story {
    pub(crate) state: State,
    pub(crate) parts: Sets<Part>,
    previous: Option<Sets<Part>>,
    pub(crate) edit: fn(&mut Answer),
    /// Whether it answers as release 1 does.
    pub(crate) is_old: bool,
}

fn add(parts: &mut Sets<Part>, epoch: u64, versions: &[Version]) -> Change {
    let insertions = Sets::new(|set| {
        let (part, mut leaves) = (&mut parts[set], Vec::new());
        for (_, label, version, value) in versions.iter().filter(|version| version.0 == set) {
            let entry = part.prover.entries(epoch, &[(label, *version, value)]).remove(0);
            leaves.push(entry.leaf);
            part.store.put(label, *version, entry);
        }
        let insertions = part.tree.prove_insertions(&leaves);
        part.tree = part.tree.insert(leaves).unwrap();
        insertions
    });
    Change::Insertions(insertions.into())
}

fn anchors(parts: &Sets<Part>) -> Sets<Anchor> {
    Sets::new(|set| Anchor { key: parts[set].prover.public_key(), root: parts[set].tree.root() })
}

impl Story {
    /// One more epoch, which the chain need not hear of.
    pub(crate) fn add(&mut self, versions: &[Version]) -> Change {
        let change = add(&mut self.parts, self.state.epoch + 1, versions);
        self.state = self.state.next_epoch(anchors(&self.parts));
        change
    }
}

pub(crate) struct Teller(Arc<Mutex<Story>>);

impl Operator for Teller {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        let story = self.0.lock();
        if story.is_old && query.name_versions.is_some() {
            return Err(HttpError::Refused {
                status: 400,
                code: "bad_request".into(),
                message: "unknown field".into(),
            }
            .into());
        }
        let (names, name) = (&story.parts[Set::Usernames], query.username.as_str().as_bytes());
        let is_changed =
            query.name_versions.is_some_and(|known| names.store.get(name, known + 1).unwrap().is_some());
        let mut query = query.clone();
        query.known.take_if(|_| is_changed);
        let presence =
            |part: &Part, label: &[u8]| part.prover.presence(&part.tree, &part.store, label).unwrap();
        let versions = |part: &Part, label: &[u8], known| {
            part.prover.versions(&part.tree, &part.store, label, known, query.reveal()).unwrap()
        };
        let closed = &story.parts[Set::Decommissioned];
        let periods = query.periods(&story.state, !closed.tree.is_empty()).into_iter().map(|period| {
            let parts = story
                .previous
                .as_ref()
                .filter(|_| period.number < story.state.period)
                .unwrap_or(&story.parts);
            let (known, lists) = (query.known_in(&period), &parts[Set::Devices]);
            let first = known.map_or(0, |known| known.devices);
            let entries = (first.max(1)..).map_while(|version| lists.store.get(&ID.0, version).unwrap());
            let listed: Vec<_> = entries.map(|entry| DeviceList::decode(&entry.value).unwrap()).collect();
            let keys = query.devices(listed.iter()).into_iter().map(|device| {
                let known = known.and_then(|known| known.keys.get(device)).map_or(0, |&version| version);
                versions(&parts[Set::Keys], &ID.key_label(device), known)
            });
            PeriodProof { devices: versions(lists, &ID.0, first), keys: keys.collect() }
        });
        let username = query.name_versions.map_or(NameProof::First(presence(names, name)), |known| {
            NameProof::Versions {
                proof: names.prover.versions(&names.tree, &names.store, name, known, Reveal::All).unwrap(),
                notice: Some(presence(names, notice().as_str().as_bytes())),
            }
        });
        let mut answer = Answer {
            epoch: story.state.epoch,
            username,
            decommissioned: Some(presence(closed, &ID.0)),
            periods: periods.collect(),
        };
        (story.edit)(&mut answer);
        Ok(answer)
    }
}

pub(crate) struct Liar {
    pub(crate) world: World,
    /// What the chain has.
    pub(crate) truth: Story,
    told: Arc<Mutex<Story>>,
}

impl Liar {
    /// alice begins with the key 1 on her phone. A period lasts a second.
    pub(crate) fn new() -> Self {
        let (world, mut parts) = (World::new(), Sets::new(|set| Part::new(set, 0)));
        add(
            &mut parts,
            0,
            &[(Set::Usernames, b"alice".into(), 1, ID.0.into()), list(1, &["phone"]), key_of("phone", 1, 1)],
        );
        world.register(1000, anchors(&parts));
        let truth = Story {
            state: State::first(anchors(&parts)),
            parts,
            previous: None,
            edit: |_| (),
            is_old: false,
        };
        Self { world, told: Arc::new(truth.clone().into()), truth }
    }

    pub(crate) fn reader(&self) -> Reader {
        self.world.reader(Teller(self.told.clone()))
    }

    /// From now on it answers from the truth as `change` leaves it.
    pub(crate) fn tell(&self, change: impl FnOnce(&mut Story)) {
        let mut story = self.truth.clone();
        change(&mut story);
        *self.told.lock() = story;
    }

    pub(crate) fn publish(&mut self, versions: &[Version]) {
        let change = self.truth.add(versions);
        self.send(change);
    }

    /// Begins a period with `versions`, as soon as it may.
    pub(crate) fn begin_period(&mut self, versions: &[Version]) {
        let Reader { directory, mut client } = self.reader();
        let end_ms = directory.record().period_end_ms();
        wait_for("the period's end", || (client.head().unwrap().summary().time_ms >= end_ms).then_some(()));
        let (old, state) = (self.truth.parts.clone(), self.truth.state);
        let mut parts =
            Sets::new(
                |set| if set.is_persistent() { old[set].clone() } else { Part::new(set, state.period + 1) },
            );
        add(&mut parts, state.epoch + 1, versions);
        self.truth = Story {
            state: state.next_period(anchors(&parts)),
            parts,
            previous: Some(old),
            edit: |_| (),
            is_old: false,
        };
        self.send(Change::Period(Sets::new(|set| state.anchors[set].root).into()));
    }

    fn send(&self, change: Change) {
        let epoch = Epoch { number: self.truth.state.epoch, anchors: self.truth.state.anchors, change };
        self.world.send(Action::Publish(name(), epoch.into()));
        self.tell(|_| ());
    }
}
