//! A ledger under protocol 2, with a mirror to make its witnesses.

use tamandua_dictionary::{Mirror, Prover};
use tamandua_ledger::modules::bank;
use tamandua_ledger::modules::validators::{Action::Vote, Proposal};
use tamandua_ledger::*;
use tamandua_primitives::{Hash, PublicKey, SigningKey, vector::Kzg};
use tamandua_testnet::account_key;

use crate::error::{Error, ensure, node};

/// The accounts that can sign. The others only fill the state.
const PAYERS: u64 = 12_000;
const BALANCE: Amount = Amount(1 << 30);

pub(super) struct Chain {
    pub(super) ledger: Ledger,
    pub(super) mirror: Mirror<Kzg>,
    pub(super) prover: Prover<Kzg>,
    accounts: u64,
    payers: Vec<SigningKey>,
    signed: u64,
}

pub(super) fn stranger(number: u64) -> Address {
    Address(PublicKey(Hash::of("bench/stranger", &number).0))
}

impl Chain {
    pub(super) fn new(accounts: u64) -> Result<Self, Error> {
        let (payers, params) = (Vec::from_iter((0..PAYERS).map(account_key)), ChainParams::default());
        let addresses = payers.iter().map(|key| Address(key.public_key())).chain((0..accounts).map(stranger));
        let mut funded: Vec<_> = addresses.map(|address| (address, BALANCE)).collect();
        funded.sort();
        let voter = Address(payers[0].public_key());
        let rules =
            Rules::new(vec![Validator { consensus_key: voter.0, voter, power: 1 }], FeePrice::default());
        let spec = GenesisSpec { chain_id: "bench".into(), time_ms: 1, params, rules: rules.map_err(node)? };
        let genesis = Genesis::new(spec, funded.iter().copied()).map_err(node)?;
        let entries = funded.iter().map(|(address, balance)| bank::account_entry(address, *balance));
        let (mirror, prover) = (Mirror::genesis(params.scheme(), entries)?, Prover::new(params.scheme()));
        let mut chain = Self {
            ledger: Ledger::genesis(&genesis).map_err(node)?,
            mirror,
            prover,
            accounts,
            payers,
            signed: 0,
        };

        let proposal = Proposal::Upgrade(Some(Upgrade { version: 2, height: Height(3) }));
        let vote = chain.sign(vec![Vote { set_version: 0, proposal }.into()])?;
        for items in [vec![chain.bundle(vec![vote])?], Vec::new()] {
            let record = chain.execute(&items);
            chain.mirror.apply(&record.changes)?;
        }
        ensure(chain.ledger.protocol().version == 2, "the chain did not reach protocol 2").map(|()| chain)
    }

    /// A number that differs for each transaction.
    pub(super) fn number(&self) -> u64 {
        self.signed
    }

    fn key(&self) -> &SigningKey {
        &self.payers[(self.signed % PAYERS) as usize]
    }

    /// Who signs the next transaction.
    pub(super) fn signer(&self) -> Address {
        Address(self.key().public_key())
    }

    /// The number of a [`stranger`] who has an account.
    pub(super) fn old_account(&self, number: u64) -> u64 {
        number % self.accounts
    }

    /// A payment to an account that exists.
    pub(super) fn transfer(&self) -> Action {
        bank::Action::Transfer { to: stranger(self.old_account(self.signed)), amount: Amount(1) }.into()
    }

    pub(super) fn sign(&mut self, actions: Vec<Action>) -> Result<Transaction, Error> {
        let (signer, first, salt) =
            (self.signer(), self.ledger.height().next(), u128::from(self.signed).to_le_bytes());
        let body = Body { signer, first, last: first.plus(9), fee: Amount::ZERO, salt, actions };
        let signed = Body { fee: FeePrice::default().fee(body.weight()), ..body }
            .sign(self.ledger.chain(), self.key());
        self.signed += 1;
        signed.map_err(node)
    }

    pub(super) fn bundle(&self, transactions: Vec<Transaction>) -> Result<Vec<u8>, Error> {
        let witness =
            self.prover.witness(&self.mirror, &self.ledger.protocol().bundle_keys(&transactions))?;
        Ok(Item::Bundle(Bundle { transactions, witness }).encode())
    }

    /// Checks and executes a decided block, with nothing cached.
    pub(super) fn execute(&mut self, items: &[Vec<u8>]) -> BlockRecord {
        let verdicts = self.ledger.check_block(items, |_| None);
        self.ledger.execute(2, verdicts.iter().flatten()).record
    }
}
