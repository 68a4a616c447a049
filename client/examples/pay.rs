//! Pays from a wallet that `tamandua testnet up` or `wallet connect` set up, with a key that has no passphrase:
//! `cargo run --example pay -- ~/.tamandua alice tam1… 1.5`

use std::{env, error::Error, path::Path};

use tamandua_client::Wallet;
use tamandua_ledger::modules::bank;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [home, from, to, amount] = &arguments[..] else {
        return Err("usage: pay HOME KEY ADDRESS AMOUNT".into());
    };
    let dir = Wallet::dir(Path::new(home));
    let (mut wallet, key) = (Wallet::open(&dir)?, Wallet::keystore(&dir).unlock(from, None)?);
    let (to, amount) = (to.parse()?, amount.parse()?);

    let transaction = wallet.sign(&key, vec![bank::Action::Transfer { to, amount }.into()])?;
    // Saved first: once it has left, an error no longer means that it failed.
    wallet.record(&transaction)?;
    println!("sending {}", transaction.id());
    println!("{}", wallet.deliver(&transaction)?.name());

    let head = wallet.head()?;
    let balance = wallet.client().balance(&head, head.height(), &to)?.value.unwrap_or_default();
    println!("{to} has {balance} TAM, proved at height {}", head.height());
    Ok(())
}
