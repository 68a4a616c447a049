//! Who may write to a log, and what a step must be to apply.

use tamandua_dictionary::Source;
use tamandua_ledger::modules::log::{self, Appended, Device, Step};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ledger::*;
use tamandua_primitives::codec;
use tamandua_primitives::rfc6962::{Tree, leaf_hash};

use crate::fixture::*;
use crate::{protocol2::upgraded, votes::council};

const OWNER: u8 = 1;
const WRITER: u8 = 2;

fn label() -> Label {
    "keys".parse().unwrap()
}

fn on_log(step: Step) -> Action {
    log::Action { log: label(), step }.into()
}

fn append(leaves: &[&[u8]]) -> Action {
    on_log(Step::Append { leaves: leaves.iter().map(|leaf| leaf.to_vec()).collect() })
}

fn devices(names: &str) -> Vec<Device> {
    names.split_whitespace().map(|name| Device::new("dave", name).unwrap()).collect()
}

/// A ring is named by its first key.
fn bind(ring: &[u8], key: &[u8], names: &str) -> Action {
    on_log(Step::Bind { ring: log::key_id(ring), key: key.to_vec(), devices: devices(names) })
}

fn rotate(ring: &[u8], old: &[u8], key: &[u8], names: &str) -> Action {
    on_log(Step::Rotate {
        ring: log::key_id(ring),
        old: log::key_id(old),
        key: key.to_vec(),
        devices: devices(names),
    })
}

fn with_log(mut chain: Fixture) -> Fixture {
    chain.run(OWNER, vec![on_log(Step::Create { writers: vec![address(WRITER)] })]);
    chain
}

fn tree(chain: &Fixture) -> Tree {
    read_record(&chain.get(&log::tree_key(&label())).unwrap()).unwrap()
}

#[track_caller]
fn assert_fails(chain: &mut Fixture, signer: u8, actions: Vec<Action>, expected: Failure) {
    let outcome = chain.run(signer, actions).outcome;
    assert!(matches!(&outcome, Outcome::Failed { failure, .. } if *failure == expected), "{outcome:?}");
    assert_eq!(chain.window.back().unwrap().changes.writes.len(), 1, "only the fee is paid");
}

#[track_caller]
fn appended(chain: &mut Fixture, signer: u8, action: Action) -> (u64, u64) {
    let receipt = chain.run(signer, vec![action]);
    let appended = Appended::of(&receipt, 0).unwrap_or_else(|| panic!("{receipt:?}"));
    (appended.first_index, appended.size)
}

#[test]
fn appends_made_on_one_old_state_all_land_side_by_side() {
    let mut chain = with_log(Fixture::new());
    let sent = [(OWNER, b"a"), (WRITER, b"b"), (WRITER, b"c")]
        .map(|(signer, leaf)| chain.transaction(signer, vec![append(&[leaf, leaf])]));
    let [first, second, third] =
        sent.each_ref().map(|transaction| chain.bundle(std::slice::from_ref(transaction)));
    let receipts = [chain.block(&[second, first]).1, chain.block(&[third]).1].concat();
    let first_index = |sent: &Transaction| {
        Appended::of(receipts.iter().find(|receipt| receipt.id == sent.id())?, 0).map(|at| at.first_index)
    };
    assert_eq!(sent.each_ref().map(first_index), [Some(2), Some(0), Some(4)]);
    let mut expected = Tree::default();
    b"bbaacc".iter().for_each(|&byte| expected.push(leaf_hash(&[byte]), |_, _| ()));
    assert_eq!(tree(&chain), expected);
}

#[test]
fn only_the_owner_and_its_writers_append_and_a_failure_appends_nothing() {
    let mut chain = Fixture::new();
    assert_fails(&mut chain, OWNER, vec![append(&[b"a"])], log::NO_SUCH_LOG);
    let chain = &mut with_log(chain);
    let hand_over = on_log(Step::Permit { owner: address(3), writers: vec![] });
    assert_fails(chain, 3, vec![on_log(Step::Create { writers: vec![] })], log::LOG_EXISTS);
    assert_fails(chain, 3, vec![append(&[b"a"])], log::NOT_A_WRITER);
    assert_fails(chain, WRITER, vec![append(&[b"a"]), hand_over.clone()], log::NOT_THE_OWNER);
    assert_fails(chain, WRITER, vec![append(&[])], log::NOTHING_TO_APPEND);
    assert_fails(chain, WRITER, vec![append(&[b"a", &[0; log::MAX_LEAF_BYTES + 1]])], log::LEAF_TOO_LONG);
    assert_fails(chain, WRITER, vec![append(&[b"a", b"\xfftamandua/binding/1\0"])], log::RESERVED_LEAF);
    chain.run(OWNER, vec![hand_over]);
    assert_fails(chain, OWNER, vec![append(&[b"a"])], log::NOT_A_WRITER);
    assert_fails(chain, WRITER, vec![append(&[b"a"])], log::NOT_A_WRITER);
    assert_eq!(appended(chain, 3, append(&[b""])), (0, 1));
}

#[test]
fn rotation_covers_every_device_of_the_present_key_or_fails() {
    let chain = &mut with_log(Fixture::new());
    assert_eq!(appended(chain, OWNER, bind(b"k1", b"k1", "phone laptop")), (0, 2));
    assert_eq!(appended(chain, OWNER, bind(b"k1", b"k1", "watch")), (2, 3));
    assert_eq!(appended(chain, OWNER, bind(b"other", b"other", "car")), (3, 4));
    for wrong in
        ["phone laptop", "phone watch", "phone laptop laptop", "phone laptop car", "phone laptop watch car"]
    {
        assert_fails(chain, OWNER, vec![rotate(b"k1", b"k1", b"k2", wrong)], log::WRONG_DEVICES);
    }
    let all = "phone laptop watch";
    assert_fails(chain, WRITER, vec![rotate(b"k1", b"k1", b"k2", all)], log::NOT_THE_OWNER);
    assert_fails(chain, WRITER, vec![bind(b"k1", b"k1", "spy")], log::NOT_THE_OWNER);
    assert_fails(chain, OWNER, vec![rotate(b"k1", b"k1", b"other", all)], log::KEY_ALREADY_USED);
    assert_fails(chain, OWNER, vec![bind(b"other", b"other", "phone")], log::ALREADY_BOUND);
    assert_fails(chain, OWNER, vec![bind(b"k3", b"k3", "pad pad")], log::ALREADY_BOUND);

    assert_eq!(appended(chain, OWNER, rotate(b"k1", b"k1", b"k2", all)), (4, 7));
    assert_fails(chain, OWNER, vec![rotate(b"k1", b"k1", b"k3", all)], log::KEY_NOT_CURRENT);
    assert_fails(chain, OWNER, vec![rotate(b"k1", b"k2", b"k1", all)], log::KEY_ALREADY_USED);
    assert_fails(chain, OWNER, vec![bind(b"k1", b"k1", "pad")], log::KEY_NOT_CURRENT);
    // A second ring under the same key would escape its rotation.
    assert_fails(chain, OWNER, vec![bind(b"k2", b"k2", "pad")], log::KEY_ALREADY_USED);
}

#[test]
fn largest_ring_with_the_longest_names_and_keys_binds_and_rotates_in_one_transaction_each() {
    let chain = &mut with_log(Fixture::new());
    let names = Vec::from_iter((0..log::MAX_DEVICES).map(|number| format!("{number:0128}"))).join(" ");
    let [old, new] = [1, 2].map(|byte| [byte; log::MAX_KEY_BYTES]);
    assert_eq!(appended(chain, OWNER, bind(&old, &old, &names)), (0, 128));
    assert_fails(chain, OWNER, vec![bind(&old, &old, "more")], log::TOO_MANY_DEVICES);
    assert_eq!(appended(chain, OWNER, rotate(&old, &old, &new, &names)), (128, 256));
}

#[test]
fn log_of_a_million_leaves_is_two_records() {
    let mut free = spec("test");
    free.rules.fee_price = FeePrice(1);
    let mut chain = with_log(Fixture::of(free));
    for _ in 0..25 {
        let body = chain.body(OWNER, vec![append(&[&b"leaf"[..]; log::MAX_LEAVES]); 4]);
        let body = Body { fee: FeePrice(1).fee(body.weight()), ..body };
        chain.block(&[chain.bundle(&[chain.sign(OWNER, body)])]);
    }
    assert_eq!(tree(&chain).size(), 1_000_000);
    let slots = (0..).map_while(|bucket| chain.mirror.slots(bucket).ok()).flatten();
    assert_eq!(slots.filter(|slot| slot.key.first() == Some(&log::PREFIX)).count(), 2);
    let state_bytes = codec::encoded_len(&chain.snapshot());
    assert!(state_bytes < 10_000, "a validator holds {state_bytes} bytes in all");
}

#[test]
fn change_that_was_made_from_older_settings_cannot_bring_a_writer_back() {
    let chain = &mut with_log(upgraded(council(&[1])));
    let settings = |chain: &Fixture| -> log::Settings {
        read_record(&chain.get(&log::settings_key(&label())).unwrap()).unwrap()
    };
    let amend = |before: &log::Settings, writers: &[u8]| {
        let mut writers = Vec::from_iter(writers.iter().copied().map(address));
        writers.sort();
        vec![on_log(Step::Amend { before: before.hash(), owner: before.owner, writers })]
    };
    let first = settings(chain);
    assert_fails(chain, WRITER, amend(&first, &[]), log::NOT_THE_OWNER);
    chain.run(OWNER, amend(&first, &[]));
    assert_fails(chain, OWNER, amend(&first, &[WRITER, 3]), log::SETTINGS_CHANGED);
    chain.run(OWNER, amend(&settings(chain), &[3]));
    assert_eq!(settings(chain).writers, [address(3)]);
    assert!(Protocol::of(1).has_actions(&amend(&first, &[])).is_err());
}

#[test]
fn leaf_of_65536_bytes_lands_only_under_protocol_1() {
    let (longest, chain) = (vec![7; 1 << 16], &mut with_log(upgraded(council(&[1]))));
    assert_eq!(appended(&mut with_log(Fixture::new()), OWNER, append(&[&longest])), (0, 1));
    assert_fails(chain, OWNER, vec![append(&[&longest])], log::LEAF_TOO_LONG);
    assert_eq!(appended(chain, OWNER, append(&[&longest[1..]])), (0, 1));
}
