//! What a load's transfers are.

use tamandua_client::Order;
use tamandua_ledger::limits::MAX_TRANSACTION_KEYS;
use tamandua_ledger::modules::asset::{Action, AssetId, Terms};
use tamandua_ledger::{Address, Currency, Memo, Payee};

use crate::{Testnet, TestnetError, account_key, accounts, random_u64};

/// Beside the issuer's account and the asset's record.
const MINTS_AT_ONCE: usize = MAX_TRANSACTION_KEYS - 2;
const MINTED_UNITS: u64 = 1_000_000;

/// Each pays one base unit.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Of TAM, with no memo.
    Plain,
    /// With a tag, and a reference of 20 bytes.
    Tagged,
    /// The same, all to one address.
    To(Address),
    /// Of an asset that [`issue`] made.
    Asset(AssetId),
}

impl Kind {
    pub(super) fn order(self, drawn: Address, number: u64) -> Order {
        let tagged = |address| {
            let reference = format!("{number:020}").parse().expect("20 bytes fit");
            Order::new(Payee { address, tag: Some(number) }, Currency::Tam, 1).with_reference(reference)
        };
        match self {
            Self::Plain => Order::new(drawn.into(), Currency::Tam, 1),
            Self::Tagged => tagged(drawn),
            Self::To(shop) => tagged(shop),
            Self::Asset(asset) => Order::new(drawn.into(), asset.into(), 1),
        }
    }
}

/// Makes an asset, and gives some to every numbered account.
pub fn issue(testnet: &Testnet) -> Result<AssetId, TestnetError> {
    let (mut client, key) = (testnet.clients()?.remove(0), account_key(0));
    let (issuer, salt) = (Address(key.public_key()), u128::from(random_u64()).to_le_bytes());
    let terms = Terms::new("LOAD", 2, false).expect("they are valid");
    let asset = AssetId::new(&issuer, &salt, &terms);
    let mint = |to| Action::Mint { asset, to, units: MINTED_UNITS, memo: Memo::default() }.into();
    let numbers = Vec::from_iter(0..testnet.manifest.accounts);
    let mints = numbers.chunks(MINTS_AT_ONCE).map(|some| Vec::from_iter(accounts::addresses(some).map(mint)));
    let mints = Vec::from_iter(mints);
    let creation = [vec![Action::Create { salt, terms }.into()]];
    // A wave is about one payer's share of an archive's pool.
    for wave in [&creation[..]].into_iter().chain(mints.chunks(32)) {
        let (head, mut committed) = (client.head()?, 0);
        let sign =
            |actions: &Vec<_>| client.body(&head, issuer, actions.clone(), salt).sign(client.chain(), &key);
        let transactions =
            wave.iter().map(sign).collect::<Result<Vec<_>, _>>().expect("they are within every limit");
        client.deliver(&transactions, |_, status| committed += usize::from(status.name() == "committed"))?;
        if committed < wave.len() {
            return Err(TestnetError::Options("the asset could not be minted for every account".into()));
        }
    }
    Ok(asset)
}
