//! Each module's dearest actions for their cost. Those that need a record fail once they have been checked, which is
//! where their time goes.

use tamandua_credentials::attribute::{self, MasterSecret};
use tamandua_dictionary::Value;
use tamandua_ledger::limits::{MAX_ACTIONS, MAX_TRANSACTION_KEYS};
use tamandua_ledger::modules::directory::{self, Change, Epoch, Sets};
use tamandua_ledger::modules::validators::{self, Proposal};
use tamandua_ledger::modules::{Label, asset, bank, carrier, escrow, kv, log, telemetry, vault};
use tamandua_ledger::{Action, Amount, Memo, Validator};
use tamandua_ozks::{Anchor, Leaf, MAX_INSERTIONS, Position, Tree, VrfKey};
use tamandua_primitives::Hash;
use tamandua_testnet::account_key;
use tamandua_verenc::{Binding, Kind, Sealed, Secret};

use super::chain::{Chain, stranger};
use crate::error::{Error, node};

/// The actions of a chain's next transaction.
pub(super) type Maker = fn(&Chain) -> Result<Vec<Action>, Error>;

const KEYS: u64 = MAX_TRANSACTION_KEYS as u64 - 1;

pub(super) const WORST: &[(&str, Maker)] = &[
    ("payments to 399 new accounts", new_accounts),
    ("payments to 399 old accounts", old_accounts),
    ("399 puts of empty values", |chain| puts(chain, 0)),
    ("399 puts of the largest values", |chain| puts(chain, Value::MAX_LEN)),
    ("1,024 gets", |_| Ok(vec![kv::Action::Get(name(0)?).into(); MAX_ACTIONS])),
    ("1,024 votes to add a validator", votes),
    ("appends of 10,000 leaves", appends),
    ("bindings of 128 devices", bindings),
    ("directory epochs", epochs),
    ("openings of telemetry epochs", openings),
    ("escrow deposits", deposits),
    ("mintings for 398 new holders", mintings),
    ("399 new vaults of 16", vaults),
];

fn name(number: u64) -> Result<kv::Name, Error> {
    kv::Name::new(&number.to_be_bytes()).map_err(node)
}

fn label(chain: &Chain) -> Result<Label, Error> {
    format!("n{}", chain.number()).parse().map_err(node)
}

fn pay(numbers: impl Iterator<Item = u64>) -> Result<Vec<Action>, Error> {
    Ok(numbers
        .map(|number| bank::Action::Transfer { to: stranger(number), amount: Amount(1) }.into())
        .collect())
}

fn new_accounts(chain: &Chain) -> Result<Vec<Action>, Error> {
    pay((0..KEYS).map(|place| (1 << 40) + chain.number() * KEYS + place))
}

fn old_accounts(chain: &Chain) -> Result<Vec<Action>, Error> {
    pay((0..KEYS).map(|place| chain.old_account(chain.number() * KEYS + place)))
}

fn puts(chain: &Chain, len: usize) -> Result<Vec<Action>, Error> {
    let value = Value::new(&vec![7; len])?;
    (0..KEYS)
        .map(|place| Ok(kv::Action::Put(name(chain.number() * KEYS + place)?, value.clone()).into()))
        .collect()
}

fn votes(chain: &Chain) -> Result<Vec<Action>, Error> {
    let proposal =
        Proposal::Add(Validator { consensus_key: chain.signer().0, voter: chain.signer(), power: 1 });
    Ok(vec![validators::Action::Vote { set_version: 1, proposal }.into(); MAX_ACTIONS])
}

fn on_new_log(chain: &Chain, step: log::Step) -> Result<Vec<Action>, Error> {
    let steps = [log::Step::Create { writers: Vec::new() }, step];
    steps.into_iter().map(|step| Ok(log::Action { log: label(chain)?, step }.into())).collect()
}

fn appends(chain: &Chain) -> Result<Vec<Action>, Error> {
    on_new_log(chain, log::Step::Append { leaves: vec![Vec::new(); log::MAX_LEAVES] })
}

fn bindings(chain: &Chain) -> Result<Vec<Action>, Error> {
    let devices =
        (0..log::MAX_DEVICES).map(|place| log::Device::new("user", &place.to_string()).map_err(node));
    let key = vec![7; log::MAX_KEY_BYTES];
    on_new_log(
        chain,
        log::Step::Bind { ring: log::key_id(&key), key, devices: devices.collect::<Result<_, _>>()? },
    )
}

fn epochs(chain: &Chain) -> Result<Vec<Action>, Error> {
    let leaves = |epoch: u64, count: u64| {
        let leaf = |seed| Leaf {
            position: Position(Hash::of("bench", &(epoch, seed)).0),
            commitment: Hash::default(),
            epoch,
        };
        Vec::from_iter((0..count).map(leaf))
    };
    let (tree, new) = (Tree::default().insert(leaves(0, 1)).map_err(node)?, leaves(1, MAX_INSERTIONS as u64));
    let change = Change::Insertions(Sets::new(|_| tree.prove_insertions(&new)).into());
    let (key, root) = (VrfKey::from_seed(&[0; 32]).public_key(), tree.insert(new).map_err(node)?.root());
    let epoch = Epoch { number: 1, anchors: Sets::new(|_| Anchor { key, root }), change };
    Ok(vec![directory::Action::Publish(label(chain)?, epoch.into()).into()])
}

fn openings(chain: &Chain) -> Result<Vec<Action>, Error> {
    let master = MasterSecret::from_seed(attribute::Scheme::plain(32).map_err(node)?, &[1; 32]);
    let (key, proof) = master.derive_with_proof(&telemetry::attribute(u32::MAX)).map_err(node)?;
    let (master_key, key) = (master.public().to_bytes(), *key.public().as_bytes());
    let opening = telemetry::Opening { epoch: u32::MAX, master_key, key, proof };
    Ok(vec![telemetry::Action::Open(label(chain)?, opening).into(); 10])
}

/// One of the kinds that `bench-escrow` finds slowest for their weight.
fn deposits(chain: &Chain) -> Result<Vec<Action>, Error> {
    let [secret, vault] =
        [Kind::P256, Kind::Ed25519].map(|kind| Secret::generate(kind, &[1; 32]).map_err(node));
    let (receiver, scheme) = (vault?.public_key().map_err(node)?, "dkgith-16-32".parse().map_err(node)?);
    let binding = Binding::default().on_chain(chain.ledger.chain().hash.0, chain.signer().0.0);
    let sealed = Sealed::new(&secret?, receiver, scheme, binding, &[0; 32]).map_err(node)?;
    Ok(vec![escrow::Action::Deposit { receiver: label(chain)?, sealed: sealed.into() }.into()])
}

fn mintings(chain: &Chain) -> Result<Vec<Action>, Error> {
    let (salt, terms) =
        (u128::from(chain.number()).to_le_bytes(), asset::Terms::new("A", 0, false).map_err(node)?);
    let asset = asset::AssetId::new(&chain.signer(), &salt, &terms);
    let memo = Memo { tag: Some(1), reference: "r".repeat(64).parse().map_err(node)? };
    let mint =
        |place| asset::Action::Mint { asset, to: stranger(chain.number() * KEYS + place), units: 1, memo };
    Ok([asset::Action::Create { salt, terms }]
        .into_iter()
        .chain((1..KEYS).map(mint))
        .map(Action::from)
        .collect())
}

fn vaults(chain: &Chain) -> Result<Vec<Action>, Error> {
    let terms = vault::Terms::new((0..vault::MAX_MEMBERS as u64).map(stranger).collect(), 1).map_err(node)?;
    let salt = |place| u128::from(chain.number() * KEYS + place).to_le_bytes();
    Ok((0..KEYS)
        .map(|place| vault::Action::Create { salt: salt(place), terms: terms.clone() }.into())
        .collect())
}

pub(super) fn proposals(chain: &Chain) -> Result<Vec<Action>, Error> {
    let proposal =
        vault::Proposal { vault: stranger(chain.number()), sequence: 0, expires_ms: 0, actions: Vec::new() };
    let approve = |member| proposal.approve(chain.ledger.chain(), &account_key(member as u64));
    let approvals = (0..vault::MAX_MEMBERS).map(approve).collect();
    Ok(vec![carrier::Action::Proposal(proposal.into(), approvals).into()])
}
