//! Whether the escrow module's weights match what validators spend.
//!
//! It times every kind of deposit that the chain takes, on one thread. Then it fills a block with the heaviest
//! kind, and another with the kind that takes longest for its weight, and checks and executes each on two threads.

use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rsa::pkcs8::EncodePrivateKey;
use tamandua_dictionary::{Mirror, Prover};
use tamandua_ledger::limits::MAX_BLOCK_WEIGHT;
use tamandua_ledger::modules::{Label, bank, escrow, validators};
use tamandua_ledger::*;
use tamandua_primitives::{Hash, SigningKey, vector::Kzg};
use tamandua_verenc::{Binding, Claim, Kind, PublicKey, Sealed, Secret};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ROUNDS: usize = 3;

fn median_ms(pool: &ThreadPool, mut work: impl FnMut() -> Result<()> + Send) -> Result<f64> {
    let mut timed = || {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = pool.install(|| (0..ROUNDS).map(|_| timed()).collect::<Result<Vec<Duration>>>())?;
    times.sort();
    Ok(times[ROUNDS / 2].as_secs_f64() * 1e3)
}

/// A chain at protocol 2, with one rich account.
struct Bench {
    key: SigningKey,
    chain: Chain,
    ledger: Ledger,
    mirror: Mirror<Kzg>,
    prover: Prover<Kzg>,
}

impl Bench {
    fn new() -> Result<Self> {
        let (key, params) = (SigningKey::from_seed(&[0; 32]), ChainParams::default());
        let (owner, funds) = (Address(key.public_key()), Amount(1 << 50));
        let validator = Validator { consensus_key: owner.0, voter: owner, power: 1 };
        let rules = Rules::new(vec![validator], FeePrice::default())?;
        let genesis = Genesis::new(
            GenesisSpec { chain_id: "bench".into(), time_ms: 1, params, rules },
            [(owner, funds)],
        )?;
        let mirror = Mirror::genesis(params.scheme(), [bank::account_entry(&owner, funds)])?;
        let (chain, ledger) = (genesis.chain().clone(), Ledger::genesis(&genesis)?);
        let mut bench = Self { key, chain, ledger, mirror, prover: Prover::new(params.scheme()) };
        let proposal = validators::Proposal::Upgrade(Some(Upgrade { version: 2, height: Height(3) }));
        bench.run(&[bench.item(validators::Action::Vote { set_version: 0, proposal })?])?;
        bench.run(&[])?;
        Ok(bench)
    }

    fn owner(&self) -> Address {
        Address(self.key.public_key())
    }

    fn binding(&self) -> Binding {
        Binding::default().on_chain(self.chain.hash.0, self.owner().0.0)
    }

    fn transaction(&self, action: impl Into<Action>) -> Result<Transaction> {
        let (signer, first, actions) = (self.owner(), self.ledger.height().next(), vec![action.into()]);
        let body = Body { signer, first, last: first, fee: Amount::ZERO, salt: [0; 16], actions };
        Ok(Body { fee: FeePrice::default().fee(body.weight()), ..body }.sign(&self.chain, &self.key)?)
    }

    fn item(&self, action: impl Into<Action>) -> Result<Vec<u8>> {
        let transactions = vec![self.transaction(action)?];
        let witness =
            self.prover.witness(&self.mirror, &self.ledger.protocol().bundle_keys(&transactions))?;
        Ok(Item::Bundle(Bundle { transactions, witness }).encode())
    }

    fn register(&self, name: &Label, vault: &Secret) -> Result<escrow::Action> {
        let possession =
            vault.prove_possession(&escrow::possession_context(&self.chain, &self.owner(), name).0)?;
        Ok(escrow::Action::Register { name: name.clone(), key: vault.public_key()?, possession })
    }

    /// Checks and executes a block with nothing cached. Every transaction must apply.
    fn run(&mut self, items: &[Vec<u8>]) -> Result<f64> {
        let start = Instant::now();
        let checked = self.ledger.check_proposal(items, |_| None)?;
        let record = self.ledger.execute(2, &checked).record;
        let elapsed = start.elapsed();
        let applied =
            record.receipts.iter().filter(|receipt| matches!(receipt.outcome, Outcome::Applied { .. }));
        assert_eq!(applied.count(), items.len());
        self.mirror.apply(&record.changes)?;
        Ok(elapsed.as_secs_f64() * 1e3)
    }
}

/// One kind of deposit.
struct Case<'a> {
    name: String,
    secret: &'a Secret,
    receiver: Label,
    claim: Claim,
    weight: u64,
    ns_per_unit: f64,
}

impl Case<'_> {
    fn seal(&self, number: (Height, usize)) -> Result<Sealed> {
        let Claim { scheme, binding, receiver, .. } = self.claim.clone();
        Ok(Sealed::new(self.secret, receiver, scheme, binding, &Hash::of("bench", &(number.0, number.1)).0)?)
    }

    fn deposit(&self, sealed: Sealed) -> escrow::Action {
        escrow::Action::Deposit { receiver: self.receiver.clone(), sealed: Box::new(sealed) }
    }

    fn full_block(&self, bench: &Bench) -> Result<Vec<Vec<u8>>> {
        let (mut items, mut total) = (Vec::new(), Weight(0));
        loop {
            let item = bench.item(self.deposit(self.seal((bench.ledger.height(), items.len()))?))?;
            total = total + Item::decode(&item)?.1;
            if total > MAX_BLOCK_WEIGHT {
                return Ok(items);
            }
            items.push(item);
        }
    }
}

type Named = Vec<(String, Secret)>;

/// The secrets and the receivers.
fn keys() -> Result<(Named, Named)> {
    let generate = |kinds: &[Kind]| -> Result<Named> {
        kinds
            .iter()
            .map(|&kind| Ok((kind.name().to_owned(), Secret::generate(kind, &[kinds.len() as u8; 32])?)))
            .collect()
    };
    let curves = [Kind::Ed25519, Kind::P256, Kind::Secp256k1];
    let mut secrets =
        generate(&[&curves[..], &[Kind::Aes128, Kind::P384, Kind::X25519, Kind::Aes256]].concat())?;
    let mut vaults = generate(&[curves, [Kind::MlKem512, Kind::MlKem768, Kind::MlKem1024]].concat())?;
    // The usual exponent at two sizes, and the cheapest and the dearest.
    for (bits, exponent) in [(2048, 65537), (4096, 65537), (2048, 3), (2048, u32::MAX - 4)] {
        let key = rsa::PrivateKey::new_with_exp(&mut ChaCha20Rng::seed_from_u64(0), bits, exponent.into())?;
        let vault = Secret::from_file(key.to_pkcs8_der()?.as_bytes(), None)?;
        let PublicKey::Rsa(public) = vault.public_key()? else { unreachable!() };
        secrets.push((
            format!("plaintext-{bits}-{exponent}"),
            Secret::rsa_plaintext(&public, &vec![1; bits / 8])?,
        ));
        vaults.push((format!("rsa-{bits}-{exponent}"), vault));
    }
    Ok((secrets, vaults))
}

fn main() -> Result<()> {
    let [one, two] = [1, 2].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build());
    let ((one, two), (secrets, vaults), mut bench) = ((one?, two?), keys()?, Bench::new()?);
    let mut cases = Vec::new();
    println!(
        "| action | secret | receiver | bytes | weight | check, ms | ns a unit |\n|---|---|---|---|---|---|---|"
    );
    for (vault_name, vault) in &vaults {
        let (receiver, key): (Label, _) = (vault_name.parse()?, vault.public_key()?);
        let register = bench.register(&receiver, vault)?;
        let (weight, proof) = (bench.transaction(register.clone())?.weight().0, vault.prove_possession(&[])?);
        let ms = median_ms(&one, || Ok(key.check_possession(&[], &proof)?))?;
        println!(
            "| register | | {vault_name} | {} | {weight} | {ms:.2} | {:.1} |",
            proof.len(),
            ms * 1e6 / weight as f64
        );
        bench.run(&[bench.item(register)?])?;

        for ((secret_name, secret), scheme) in
            secrets.iter().flat_map(|secret| escrow::SCHEMES.map(|name| (secret, name)))
        {
            let (scheme, binding) = (scheme.parse()?, bench.binding());
            let claim = Claim {
                scheme,
                statement: secret.statement(&binding, &key)?,
                binding,
                receiver: key.clone(),
            };
            if !scheme.applies_to(secret.kind()) || escrow::deposit_weight(&claim).is_err() {
                continue;
            }
            let name = format!("{scheme} | {secret_name} | {vault_name}");
            let case = Case { name, secret, receiver: receiver.clone(), claim, weight: 0, ns_per_unit: 0.0 };
            let sealed = case.seal((Height(0), 0))?;
            let ms = median_ms(&one, || Ok(sealed.verify().map(|verified| drop(verified.keep_all()))?))?;
            let (bytes, weight) = (sealed.proof.len(), bench.transaction(case.deposit(sealed))?.weight().0);
            let case = Case { weight, ns_per_unit: ms * 1e6 / weight as f64, ..case };
            println!("| {} | {bytes} | {weight} | {ms:.1} | {:.1} |", case.name, case.ns_per_unit);
            cases.push(case);
        }
    }

    cases.sort_by(|a, b| a.ns_per_unit.total_cmp(&b.ns_per_unit));
    let [least, median, most] = [0, cases.len() / 2, cases.len() - 1].map(|place| &cases[place]);
    println!(
        "\n{} kinds of deposit take from {:.1} to {:.1} ns a unit, with a median of {:.1}.",
        cases.len(),
        least.ns_per_unit,
        most.ns_per_unit,
        median.ns_per_unit
    );
    let limit_ms = bench.chain.params.block_time().as_millis() / 2;
    println!(
        "\n| a full block of | scheme | secret | receiver | deposits | two threads, ms | target |\n|---|---|---|---|---|---|---|"
    );
    let heaviest = cases.iter().max_by_key(|case| case.weight).ok_or("no deposit is taken")?;
    for (title, case) in [("the heaviest", heaviest), ("the slowest for its weight", most)] {
        let (mut times, mut count) = (Vec::new(), 0);
        for _ in 0..ROUNDS {
            let items = case.full_block(&bench)?;
            times.push(two.install(|| bench.run(&items))?);
            count = items.len();
        }
        let ms = times.into_iter().fold(0.0, f64::max);
        let verdict = if ms <= limit_ms as f64 { "met" } else { "missed" };
        println!("| {title} | {} | {count} | {ms:.0} | {limit_ms}: {verdict} |", case.name);
    }
    Ok(())
}
