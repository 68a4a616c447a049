//! The telemetry module, on a ledger whose blocks have the times that a test gives them.

mod counting;
mod epochs;
mod tenants;

use std::time::Duration;

use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_ledger::modules::telemetry::{self, *};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ledger::{ChainParams, Failure, GenesisSpec, Outcome};

use crate::fixture::{Fixture, TAU, address, spec};

const OWNER: u8 = 0;
const ISSUER: u8 = 1;
const COLLECTOR: u8 = 2;
const OTHER_COLLECTOR: u8 = 3;
const STRANGER: u8 = 4;
const EPOCH_MS: u64 = 10_000;

fn name() -> Label {
    "app".parse().unwrap()
}

fn master(seed: u8) -> MasterSecret {
    MasterSecret::from_seed(Scheme::plain(32).unwrap(), &[seed; 32])
}

fn settings() -> Settings {
    let site = |number| Site { account: address(number), url: "https://example.org".into() };
    Settings {
        owner: address(OWNER),
        quota: 5,
        reuse: 2,
        epoch_seconds: (EPOCH_MS / 1000) as u32,
        pseudonym_epochs: 0,
        fields: vec![Field { name: "ms".into(), kind: FieldType::Int }],
        issuers: vec![site(ISSUER)],
        collectors: vec![site(COLLECTOR), site(OTHER_COLLECTOR)],
    }
}

fn create(name: Label, master: &MasterSecret) -> Action {
    Action::Create(name.clone(), Founding::new(&name, master, settings()))
}

fn opening(master: &MasterSecret, epoch: u32) -> Opening {
    let (key, proof) = master.derive_with_proof(&attribute(epoch)).unwrap();
    Opening { epoch, master_key: master.public().to_bytes(), key: *key.public().as_bytes(), proof }
}

/// A chain with the tenant `app`, in its first epoch.
struct Tenancy {
    chain: Fixture,
    time_ms: u64,
}

impl Tenancy {
    fn new() -> Self {
        let params = ChainParams::new(4, TAU, 2, Duration::from_secs(1)).unwrap();
        let mut tenancy = Self { chain: Fixture::of(GenesisSpec { params, ..spec("test") }), time_ms: 2_000 };
        tenancy.run(OWNER, create(name(), &master(1))).unwrap();
        tenancy
    }

    fn opened() -> Self {
        let mut tenancy = Self::new();
        tenancy.open(1).unwrap();
        tenancy
    }

    /// Executes one action in a block of its own, after any refills. Gives its output.
    fn run(&mut self, signer: u8, action: telemetry::Action) -> Result<Vec<u8>, Failure> {
        let (params, chain) = (self.chain.genesis.chain().params, &mut self.chain);
        let wanted =
            chain.ledger.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size());
        let mut items: Vec<_> = wanted.take(1).map(|_| chain.refill()).collect();
        items.push(chain.bundle(&[chain.transaction(signer, vec![action.into()])]));
        let checked = chain.ledger.check_proposal(&items, |_| None).unwrap();
        let mut record = chain.ledger.execute(self.time_ms, &checked).record;
        chain.mirror.apply(&record.changes).unwrap();
        match record.receipts.remove(0).outcome {
            Outcome::Applied { mut outputs, .. } => Ok(outputs.remove(0)),
            Outcome::Failed { failure, .. } => Err(failure),
        }
    }

    fn open(&mut self, epoch: u32) -> Result<(), Failure> {
        self.run(ISSUER, Action::Open(name(), opening(&master(1), epoch))).map(drop)
    }

    fn update(&mut self, settings: Settings) {
        self.run(OWNER, Action::Update(name(), self.tenant().version, settings)).unwrap();
    }

    /// Each count is a tag's byte, a request's byte and an amount.
    fn count(
        &mut self,
        signer: u8,
        epoch: u32,
        tally: Tally,
        counts: &[(u8, u8, u16)],
    ) -> Result<Vec<Verdict>, Failure> {
        let counts = counts.iter().map(|&(tag, request, amount)| Count {
            tag: [tag; 16],
            request: [request; 16],
            amount,
        });
        let output =
            self.run(signer, Action::Count(name(), Counts { epoch, tally, counts: counts.collect() }))?;
        Ok(verdicts(&output).unwrap())
    }

    fn issue(&mut self, counts: &[(u8, u8, u16)]) -> Vec<Verdict> {
        self.count(ISSUER, 1, Tally::Issued, counts).unwrap()
    }

    fn tenant(&self) -> Tenant {
        read_record(&self.chain.get(&tenant_key(&name())).unwrap()).unwrap()
    }

    fn epoch(&self, epoch: u32) -> Option<Epoch> {
        self.chain.get(&epoch_key(&name(), epoch)).map(|value| read_record(&value).unwrap())
    }
}
