//! Makes epochs, true and false. It keeps whole trees, so it knows what an epoch does without replaying its proof.
//!
//! Validators cannot tell where a VRF would put a leaf, so positions are random and no VRF is evaluated.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tamandua_ledger::Failure;
use tamandua_ledger::modules::directory::{Change, Epoch, Set, Sets};
use tamandua_ozks::{Anchor, Insertions, Leaf, Position, Tree, VrfKey, VrfPublicKey};
use tamandua_primitives::Hash;

use super::rules::RENEWED;
use crate::dice::Dice;
use crate::workloads::model::require;

static KEYS: LazyLock<[VrfPublicKey; 8]> =
    LazyLock::new(|| std::array::from_fn(|seed| VrfKey::from_seed(&[seed as u8; 32]).public_key()));
/// A point of small order.
pub(super) const WEAK_KEY: VrfPublicKey = VrfPublicKey([0; 32]);

#[derive(Default)]
pub(super) struct Operator {
    /// The leaves under every root that it has named.
    trees: BTreeMap<Hash, Vec<Leaf>>,
    /// Every proof that it has made, with the root that it starts from and the leaves that it adds.
    proofs: Vec<(Insertions, Hash, Vec<Leaf>)>,
}

fn leaves(dice: &mut Dice, epoch: u64) -> Vec<Leaf> {
    let count = dice.within(0..=3);
    let mut hash = || Hash::of("tamandua/simulation/leaf", &dice.salt());
    (0..count).map(|_| Leaf { position: Position(hash().0), commitment: hash(), epoch }).collect()
}

/// `None` if two leaves have one position.
fn tree(leaves: &[Leaf]) -> Option<Tree> {
    Tree::default().insert(leaves.to_vec()).ok()
}

fn key_beside(dice: &mut Dice, anchors: &Sets<Anchor>) -> VrfPublicKey {
    let unused = KEYS.iter().filter(|key| anchors.iter().all(|anchor| anchor.key != **key));
    *dice.pick(&Vec::from_iter(unused)).expect("there are more keys than sets")
}

pub(super) fn check_keys(anchors: &Sets<Anchor>) -> Result<(), Failure> {
    require(anchors.iter().all(|anchor| anchor.key != WEAK_KEY), "bad_vrf_key")
}

impl Operator {
    fn plant(&mut self, leaves: Vec<Leaf>) -> Option<Hash> {
        let root = tree(&leaves)?.root();
        self.trees.insert(root, leaves);
        Some(root)
    }

    fn new_root(&mut self, dice: &mut Dice, epoch: u64) -> Hash {
        self.plant(leaves(dice, epoch)).expect("random positions differ")
    }

    pub(super) fn first_anchors(&mut self, dice: &mut Dice) -> Sets<Anchor> {
        Sets::new(|set| Anchor { key: KEYS[set as usize], root: self.new_root(dice, 0) })
    }

    /// An epoch that adds leaves to `old`. Some are spoiled, in one set.
    pub(super) fn insertions(&mut self, dice: &mut Dice, old: Sets<Anchor>, number: u64) -> Epoch {
        let (mut anchors, victim, flaw) = (old, dice.one_of(Set::ALL), dice.within(1..=20));
        let proofs = Sets::new(|set| {
            let flaw = if set == victim { flaw } else { 0 };
            let from = if flaw == 1 { self.new_root(dice, 0) } else { old[set].root };
            let (mut kept, mut new) = (self.trees[&from].clone(), leaves(dice, number));
            let before = tree(&kept).expect("it was planted");
            match flaw {
                2 => drop(kept.pop()),
                3 => new.extend(kept.pop().map(|leaf| Leaf {
                    commitment: Hash::default(),
                    epoch: number,
                    ..leaf
                })),
                4 => new.iter_mut().for_each(|leaf| leaf.epoch -= 1),
                5 => anchors[set].key = key_beside(dice, &old),
                _ => {}
            }
            anchors[set].root = self.plant([kept, new.clone()].concat()).expect("the positions differ");
            let proof = before.prove_insertions(&new);
            self.proofs.push((proof.clone(), from, new));
            proof
        });
        Epoch { number, anchors, change: Change::Insertions(proofs.into()) }
    }

    /// An epoch that begins a period after `old`. Some are spoiled.
    pub(super) fn period(&mut self, dice: &mut Dice, old: Sets<Anchor>, number: u64) -> Epoch {
        let (mut anchors, mut from) = (old, Sets::new(|set| old[set].root));
        for set in RENEWED {
            anchors[set] = Anchor { key: key_beside(dice, &old), root: self.new_root(dice, number) };
        }
        let (renewed, lasting) = (dice.one_of(RENEWED), dice.one_of([Set::Usernames, Set::Decommissioned]));
        match dice.within(1..=16) {
            1 | 2 => anchors[renewed].key = old[dice.one_of(Set::ALL)].key,
            3 => anchors[renewed].key = WEAK_KEY,
            4 => anchors[lasting].key = key_beside(dice, &old),
            5 => anchors[lasting].root = self.new_root(dice, number),
            6 => from[dice.one_of(Set::ALL)] = self.new_root(dice, number),
            _ => {}
        }
        Epoch { number, anchors, change: Change::Period(from.into()) }
    }

    fn recall(&self, proof: &Insertions) -> (Hash, &[Leaf]) {
        let (_, from, new) = self.proofs.iter().find(|(own, ..)| own == proof).expect("it made every proof");
        (*from, new)
    }

    pub(super) fn roots_before(&self, epoch: &Epoch) -> Sets<Hash> {
        match &epoch.change {
            Change::Insertions(proofs) => Sets::new(|set| self.recall(&proofs[set]).0),
            Change::Period(roots) => **roots,
            _ => unreachable!("no other kind is sent"),
        }
    }

    /// Each new root must be that of all the old leaves, and of the new ones stamped with the epoch's number.
    pub(super) fn screen(&self, epoch: &Epoch) -> Result<(), Failure> {
        let Change::Insertions(proofs) = &epoch.change else { return check_keys(&epoch.anchors) };
        let only_adds = |&set: &Set| {
            let (from, new) = self.recall(&proofs[set]);
            let mut all = self.trees[&from].clone();
            all.extend(new.iter().map(|leaf| Leaf { epoch: epoch.number, ..*leaf }));
            tree(&all).is_some_and(|tree| tree.root() == epoch.anchors[set].root)
        };
        require(Set::ALL.iter().all(only_adds), "not_append_only")
    }
}
