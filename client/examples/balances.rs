//! Proves some balances at one height, with the wallet of a home, and says how long each took:
//! `cargo run --release --example balances -- ~/.tamandua tam1… tam1…`

use std::{env, error::Error, path::Path, time::Instant};

use tamandua_client::Wallet;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let home = arguments.next().ok_or("usage: balances HOME ADDRESS…")?;
    let mut wallet = Wallet::open(&Wallet::dir(Path::new(&home)))?;
    let head = wallet.head()?;
    for address in arguments {
        let asked = Instant::now();
        let balance =
            wallet.client().get_balance(&head, head.height(), &address.parse()?)?.unwrap_or_default();
        println!("{address} has {balance} TAM, proved in {} µs", asked.elapsed().as_micros());
    }
    Ok(())
}
