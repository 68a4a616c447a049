//! Valid actions of every kind: those that made the chain, and those that can follow.

use tamandua_dictionary::Value;
use tamandua_ledger::modules::telemetry::{self, Count, Counts, Field, FieldType, Settings, Site, Tally};
use tamandua_ledger::modules::validators::{self, BallotId, Proposal};
use tamandua_ledger::modules::{asset, bank, carrier, directory, escrow, kv, log, vault};
use tamandua_ledger::{Action, Amount, Chain, FeePrice, Height, Memo, Upgrade};
use tamandua_verenc::{Binding, Kind, Scheme, Sealed};

use super::directory::{EPOCH, Operator, publish};
use super::{LAST, NEWCOMER, TAU, address, key, keys, name, validator};

/// The tenant's epoch in the last blocks. Its first has expired.
pub(crate) const TENANT_EPOCH: u32 = 3;

/// The signer and the actions of each block but the last.
pub(super) fn history(chain: &Chain, epochs: [directory::Action; 4]) -> Vec<(u8, Vec<Action>)> {
    let [create, first, second, third] = epochs.map(Action::from);
    let founding = telemetry::Founding::new(&name(), &keys::master(), settings());
    let tenant = telemetry::Action::Create(name(), founding).into();
    let new_log = on_log(log::Step::Create { writers: vec![address(1)] });
    let opened = |epoch| vec![open(epoch), count(epoch, Tally::Issued), count(epoch, Tally::Used)];
    vec![
        (0, vec![create, tenant, new_log, register(chain, "demo", Kind::Ed25519)]),
        (0, vec![first, append(13), bind(b"old", "phone")]),
        (0, [vec![second], opened(1)].concat()),
        (0, vec![third, deposit(chain, Kind::Secp256k1)]),
        (0, (0..40).map(|number| kv::Action::Put(entry(number), Value::from(7)).into()).collect()),
        (1, vec![first_vote(Proposal::FeePrice(FeePrice(700)))]),
        (1, vec![transfer(2, 5)]),
        (2, vec![transfer(1, 6), transfer(3, 7)]),
        (0, vec![kv::Action::Delete(entry(39)).into(), first_vote(upgrade(2, 11))]),
        (1, vec![transfer(0, 8)]),
        (2, vec![transfer(NEWCOMER, 9)]),
        (
            0,
            [opened(TENANT_EPOCH), vec![vault::Action::Create { salt: [0; 16], terms: members() }.into()]]
                .concat(),
        ),
    ]
}

/// Each is a transaction that applies after the last block, if account 0 signs it.
pub(crate) fn next(chain: &Chain) -> Vec<Vec<Action>> {
    let (mut all, ring) = (cheap(), log::key_id(b"old"));
    let founding = telemetry::Founding::new(&"other".parse().unwrap(), &keys::master(), settings());
    let sweep =
        telemetry::Sweep { epoch: 1, counters: vec![(Tally::Issued, [1; 16]), (Tally::Used, [1; 16])] };
    let [directory::Action::Create { url, period_ms, anchors, .. }, ..] = Operator::new().1 else {
        unreachable!()
    };
    let closed = validators::ballot_key(0, &Proposal::FeePrice(FeePrice(700)));
    let single: [Action; _] = [
        on_log(log::Step::Permit { owner: address(1), writers: vec![address(2)] }),
        on_log(log::Step::Rotate { ring, old: ring, key: b"new".into(), devices: vec![device("phone")] }),
        bind(b"old", "laptop"),
        vote(Proposal::Add(validator(2, 1))),
        vote(Proposal::Remove(key(1).public_key())),
        vote(Proposal::Reweigh(key(1).public_key(), 2)),
        vote(Proposal::Replace(key(1).public_key(), validator(2, 1))),
        vote(Proposal::FeePrice(FeePrice(700))),
        vote(upgrade(3, 100)),
        validators::Action::Sweep(Vec::from_iter(BallotId::of_key(&closed))).into(),
        directory::Action::Move(name(), url.clone()).into(),
        directory::Action::HandOver(name(), address(2)).into(),
        directory::Action::SetRecovery(name(), Some(address(2))).into(),
        directory::Action::Create { name: "other".parse().unwrap(), url, period_ms, anchors }.into(),
        publish(Operator::new().0.rekey(EPOCH + 1, "phone")).into(),
        publish(Operator::new().0.turn(EPOCH + 1)).into(),
        telemetry::Action::Create("other".parse().unwrap(), founding).into(),
        telemetry::Action::Update(name(), 0, settings()).into(),
        telemetry::Action::Sweep(name(), sweep).into(),
        open(TENANT_EPOCH - 1),
        count(TENANT_EPOCH, Tally::Used),
        register(chain, "other", Kind::P256),
        register(chain, "other", Kind::MlKem512),
        deposit(chain, Kind::Ed25519),
    ];
    all.extend(single.map(|action| vec![action]));
    all.extend(business(chain));
    all
}

fn members() -> vault::Terms {
    vault::Terms::new(vec![address(1), address(2)], 1).unwrap()
}

/// The vault that the chain has.
pub(crate) fn vault() -> tamandua_ledger::Address {
    vault::address(&address(0), &[0; 16], &members())
}

fn business(chain: &Chain) -> Vec<Vec<Action>> {
    let (salt, terms) = ([0; 16], asset::Terms::new("EUR", 2, true).unwrap());
    let (asset, to) = (asset::AssetId::new(&address(0), &salt, &terms), address(1));
    let memo = Memo { tag: Some(7), reference: "é".parse().unwrap() };
    let with_asset = [
        asset::Action::Create { salt, terms },
        asset::Action::Mint { asset, to: address(0), units: 9, memo },
        asset::Action::Burn { asset, units: 1 },
        asset::Action::Transfer { asset, to, units: None, memo },
        asset::Action::Freeze { asset, holder: to, is_frozen: true },
        asset::Action::Handover { asset, issuer: to },
    ];
    let actions = vec![vault::Action::Replace(members()).into()];
    let proposal = vault::Proposal { vault: vault(), sequence: 0, expires_ms: u64::MAX, actions };
    let approvals = vec![proposal.approve(chain, &key(1))];
    let (first, last) = (Height(LAST + 1), Height(LAST + TAU));
    let sponsored = carrier::Sponsored { holder: to, first, last, salt, actions: vec![transfer(2, 1)] };
    vec![
        vec![bank::Action::TransferWithMemo { to, amount: Some(Amount(1)), memo }.into()],
        with_asset.map(Action::from).into(),
        vec![vault::Action::Create { salt: [1; 16], terms: members() }.into()],
        vec![carrier::Action::Proposal(proposal.into(), approvals).into()],
        vec![sponsored.sign(chain, &key(1)).unwrap()],
    ]
}

/// Those of [`next`] that are short, and quick to check.
pub(crate) fn cheap() -> Vec<Vec<Action>> {
    let assert = |condition| kv::Action::Assert(address(0), entry(38), condition).into();
    let (get, delete) = (kv::Action::Get(entry(38)).into(), kv::Action::Delete(entry(38)).into());
    vec![
        vec![transfer(1, 5), transfer(200, 5)],
        vec![bank::Action::TransferAll { to: address(1) }.into()],
        vec![get, assert(kv::Condition::Equals(7.into())), delete, assert(kv::Condition::Absent)],
        vec![kv::Action::Put(entry(200), 1.into()).into(), append(2)],
    ]
}

pub(super) fn deletions(count: usize) -> Vec<Action> {
    (0..count as u8).map(|number| kv::Action::Delete(entry(number)).into()).collect()
}

pub(crate) fn transfer(to: u8, amount: u64) -> Action {
    bank::Action::Transfer { to: address(to), amount: Amount(amount) }.into()
}

fn entry(number: u8) -> kv::Name {
    kv::Name::new(&[b'k', number]).unwrap()
}

fn upgrade(version: u32, height: u64) -> Proposal {
    Proposal::Upgrade(Some(Upgrade { version, height: Height(height) }))
}

/// A vote from before the upgrade passed.
fn first_vote(proposal: Proposal) -> Action {
    validators::Action::Vote { set_version: 0, proposal }.into()
}

fn vote(proposal: Proposal) -> Action {
    validators::Action::Vote { set_version: 1, proposal }.into()
}

fn on_log(step: log::Step) -> Action {
    log::Action { log: name(), step }.into()
}

fn append(count: u8) -> Action {
    on_log(log::Step::Append { leaves: (0..count).map(|number| vec![number; 3]).collect() })
}

fn device(name: &str) -> log::Device {
    log::Device::new("dave", name).unwrap()
}

fn bind(key: &[u8], name: &str) -> Action {
    on_log(log::Step::Bind { ring: log::key_id(key), key: key.into(), devices: vec![device(name)] })
}

pub(crate) fn settings() -> Settings {
    let site = Site { account: address(0), url: "http://localhost".into() };
    let kinds = [("event", FieldType::Text), ("ms", FieldType::Int), ("load", FieldType::Float)];
    Settings {
        owner: address(0),
        quota: 5,
        reuse: 2,
        epoch_seconds: 5,
        pseudonym_epochs: 1,
        fields: kinds.map(|(name, kind)| Field { name: name.into(), kind }).into(),
        issuers: vec![site.clone()],
        collectors: vec![site],
    }
}

pub(crate) fn opening(epoch: u32) -> telemetry::Opening {
    let master = keys::master();
    let (key, proof) = master.derive_with_proof(&telemetry::attribute(epoch)).unwrap();
    telemetry::Opening { epoch, master_key: master.public().to_bytes(), key: *key.public().as_bytes(), proof }
}

fn open(epoch: u32) -> Action {
    telemetry::Action::Open(name(), opening(epoch)).into()
}

fn count(epoch: u32, tally: Tally) -> Action {
    let counts = [1, 2].map(|byte| Count { tag: [byte; 16], request: [byte; 16], amount: 1 }).into();
    telemetry::Action::Count(name(), Counts { epoch, tally, counts }).into()
}

fn register(chain: &Chain, name: &str, kind: Kind) -> Action {
    let (name, vault) = (name.parse().unwrap(), keys::vault(kind));
    let possession =
        vault.prove_possession(&escrow::possession_context(chain, &address(0), &name).0).unwrap();
    escrow::Action::Register { name, key: vault.public_key().unwrap(), possession }.into()
}

fn deposit(chain: &Chain, kind: Kind) -> Action {
    let binding = Binding::new("backup").unwrap().on_chain(chain.hash.0, address(0).0.0);
    let (receiver, scheme) =
        (keys::vault(Kind::Ed25519).public_key().unwrap(), Scheme::default_for(kind).unwrap());
    let sealed = Sealed::new(&keys::secret(kind), receiver, scheme, binding, &[0; 32]).unwrap();
    escrow::Action::Deposit { receiver: name(), sealed: sealed.into() }.into()
}
