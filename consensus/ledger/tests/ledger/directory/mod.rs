//! What validators let an operator publish.

mod operator;

use tamandua_ledger::modules::directory::{Action, Change, Epoch, Record, Set, Sets, Step, Url};
use tamandua_ledger::{Outcome, blob_hash, modules::blobs_of};
use tamandua_ozks::{Leaf, Position, Tree, VrfPublicKey};
use tamandua_primitives::Hash;
use tamandua_primitives::codec::{decode, encode};

use self::operator::{LONG_PERIOD_MS, OPERATOR, Operator, leaves, name, vrf_key};

#[test]
fn honest_epochs_land_and_leave_steps_that_anyone_can_audit() {
    let mut operator = Operator::new();
    for seeds in [100..130, 130..131] {
        let before = operator.record();
        let epoch = operator.epoch(seeds.clone());
        operator.grow(seeds);
        let (record, step) = (operator.record(), encode(&(&before, &epoch)));
        assert_eq!((record.state.epoch, record.state.anchors), (before.state.epoch + 1, epoch.anchors));
        assert_eq!(record.state.anchors[Set::Keys].root, operator.tree.root());
        let (key, value) = operator.entry();
        assert_eq!(blobs_of(&key, &value), [blob_hash(&step)]);
        assert_eq!(decode::<Step>(&step, step.len()).unwrap().audit(record.height, 0), Ok(record));
    }
}

#[test]
fn an_epoch_cannot_rewrite_drop_or_backdate_a_leaf() {
    let mut operator = Operator::new();
    let (old, new) = (leaves(0..20, 0), leaves(100..105, 1));
    let rewritten = Leaf { commitment: Hash([9; 32]), ..old[0] };
    for (kept, added) in [([&[rewritten], &old[1..]].concat(), new.clone()), (old[1..].to_vec(), new.clone())]
    {
        let kept = Tree::default().insert(kept).unwrap();
        let root = kept.insert(added.clone()).unwrap().root();
        // With the true tree's siblings the new root is wrong, and with the other tree's the old one is.
        operator.refuses(operator.claiming(operator.tree.prove_insertions(&added), root), "not_append_only");
        operator
            .refuses(operator.claiming(kept.prove_insertions(&added), root), "not_from_the_current_roots");
    }
    let overwritten =
        Tree::default().insert([&[Leaf { epoch: 1, ..rewritten }], &old[1..]].concat()).unwrap();
    operator.refuses(
        operator.claiming(operator.tree.prove_insertions(&[rewritten]), overwritten.root()),
        "not_append_only",
    );

    let backdated = leaves(100..105, 0);
    let root = operator.tree.insert(backdated.clone()).unwrap().root();
    operator.refuses(operator.claiming(operator.tree.prove_insertions(&backdated), root), "not_append_only");
}

#[test]
fn an_inner_node_cannot_pass_for_a_leaf() {
    let mut operator = Operator::new();
    // Of two leaves on either side, a tree of one each gives the root's children.
    let [left, right] =
        [0x00, 0x80].map(|byte| Leaf { position: Position([byte; 32]), ..leaves(0..1, 0)[0] });
    let root_of = |leaves: &[Leaf]| Tree::default().insert(leaves.to_vec()).unwrap();
    let mut small = Operator::with(vec![left, right], LONG_PERIOD_MS);
    let posing = Leaf {
        position: Position(root_of(&[left]).root().0),
        commitment: root_of(&[right]).root(),
        epoch: 0,
    };
    let (posing, new) = (root_of(&[posing]), leaves(100..101, 1));
    let root = posing.insert(new.clone()).unwrap().root();
    small.refuses(small.claiming(posing.prove_insertions(&new), root), "not_from_the_current_roots");

    // Nor can the root stand as one opaque node beside the new leaf.
    let opaque = (vec![(new[0].position, new[0].commitment)], vec![1u8], vec![operator.tree.root()], 0u32);
    let opaque = decode(&encode(&opaque), usize::MAX).unwrap();
    operator.refuses(operator.claiming(opaque, operator.tree.root()), "not_append_only");
}

#[test]
fn an_epoch_cannot_be_skipped_repeated_or_forked() {
    let mut operator = Operator::new();
    operator.refuses(operator.numbered(2, 100..105), "not_the_next_epoch");
    let (first, sibling, fork) =
        (operator.epoch(100..105), operator.epoch(200..205), operator.numbered(2, 200..205));
    operator.grow(100..105);
    operator.refuses(first, "not_the_next_epoch");
    operator.refuses(sibling, "not_the_next_epoch");
    operator.refuses(fork, "not_from_the_current_roots");
}

#[test]
fn a_block_takes_one_epoch_of_a_directory() {
    let mut operator = Operator::new();
    let publish = |number| Action::Publish(name(), operator.numbered(number, 0..0).into()).into();
    let actions = vec![publish(1), publish(2)];
    let outcome = operator.chain.run(OPERATOR, actions).outcome;
    assert!(
        matches!(outcome, Outcome::Failed { action: 1, failure } if failure.code() == "second_epoch_in_block")
    );
}

#[test]
fn only_the_operator_publishes_or_moves() {
    let mut operator = Operator::new();
    let (before, url): (Record, Url) = (operator.record(), "https://example.org:8443/keys/".parse().unwrap());
    let publish = |name| Action::Publish(name, operator.epoch(100..101).into());
    for (action, code) in [
        (publish(name()), "not_the_operator"),
        (Action::Move(name(), url.clone()), "not_the_operator"),
        (operator.create(LONG_PERIOD_MS), "name_taken"),
        (publish("other".parse().unwrap()), "no_such_directory"),
    ] {
        assert_eq!(operator.send(OPERATOR + 1, action).as_deref(), Some(code));
    }
    assert_eq!(operator.record(), before);
    assert_eq!(operator.send(OPERATOR, Action::Move(name(), url)), None);
    assert_eq!(
        (operator.record().url.as_str(), operator.record().state),
        ("https://example.org:8443/keys", before.state)
    );
}

#[test]
fn a_period_ends_on_time_with_new_keys_and_the_persistent_sets_untouched() {
    let mut operator = Operator::new();
    operator.grow(100..105);
    let before = operator.record();
    let mut honest = Epoch {
        number: 2,
        anchors: before.state.anchors,
        change: Change::Period(Sets::new(|set| before.state.anchors[set].root).into()),
    };
    (honest.anchors[Set::Keys].key, honest.anchors[Set::Devices].key) = (vrf_key(10), vrf_key(11));
    honest.anchors[Set::Keys].root = Hash([1; 32]);
    let changed = |change: &dyn Fn(&mut Epoch)| {
        let mut epoch = honest.clone();
        change(&mut epoch);
        epoch
    };

    operator.time_ms = before.period_end_ms() - 1;
    operator.refuses(honest.clone(), "period_not_over");
    operator.time_ms += 1;
    for set in [Set::Usernames, Set::Decommissioned] {
        operator
            .refuses(changed(&|epoch| epoch.anchors[set].root = Hash::default()), "persistent_set_changed");
        operator.refuses(changed(&|epoch| epoch.anchors[set].key = vrf_key(12)), "persistent_set_changed");
    }
    for key in [before.state.anchors[Set::Keys].key, VrfPublicKey([0; 32])] {
        operator.refuses(changed(&|epoch| epoch.anchors[Set::Keys].key = key), "bad_vrf_key");
    }
    operator.refuses(
        changed(&|epoch| epoch.change = Change::Period(Box::default())),
        "not_from_the_current_roots",
    );

    assert_eq!(operator.send(OPERATOR, Action::Publish(name(), honest.into())), None);
    let after = operator.record();
    assert_eq!(
        (after.state.period, after.state.first_epoch, after.state.previous),
        (1, 2, Some(before.state.current()))
    );
    assert_eq!(after.period_end_ms(), before.period_end_ms() + LONG_PERIOD_MS);
}

#[test]
fn within_a_period_no_key_changes_and_no_tree_is_reset() {
    let mut operator = Operator::new();
    for set in Set::ALL {
        let (mut rekeyed, mut reset) = (operator.epoch(100..101), operator.epoch(100..101));
        (rekeyed.anchors[set].key, reset.anchors[set].root) = (vrf_key(10), Hash::default());
        operator.refuses(rekeyed, "bad_vrf_key");
        operator.refuses(reset, "not_append_only");
    }
}

#[test]
fn a_directory_needs_valid_keys_a_period_and_a_plain_url() {
    let mut operator = Operator::new();
    assert_eq!(operator.send(OPERATOR, operator.create(999)).as_deref(), Some("period_too_short"));
    operator.anchors[Set::Usernames].key = VrfPublicKey([0; 32]);
    assert_eq!(operator.send(OPERATOR, operator.create(1000)).as_deref(), Some("bad_vrf_key"));
    let long = format!("http://{}", "a".repeat(250));
    for text in
        ["", "example.org", "ftp://a", "http://", "http://a@b", "http://a/?b", "http://a\u{1b}", &long]
    {
        assert!(text.parse::<Url>().is_err() && decode::<Url>(&encode(text), 1000).is_err(), "{text}");
    }
}
