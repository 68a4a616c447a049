//! Vaults' proposals and sponsored bodies: what their sender can and cannot do with them.

use tamandua_ledger::modules::carrier::{self, Sponsored};
use tamandua_ledger::modules::validators::Proposal::{FeePrice as Price, Replace};
use tamandua_ledger::modules::vault::{self, InvalidTerms, Proposal, Terms};
use tamandua_ledger::modules::{bank, read_record};
use tamandua_ledger::*;
use tamandua_primitives::{PublicKey, codec};

use crate::assets::{code, refilled};
use crate::fixture::*;
use crate::protocol2::upgraded;
use crate::votes::{action, council, vote};

const RELAYER: u8 = 9;
/// The time of every block.
const NOW_MS: u64 = 2_000;
const BAD_SIGNATURE: u32 = 4;

fn terms(members: &[u8], threshold: usize) -> Result<Terms, InvalidTerms> {
    Terms::new(members.iter().copied().map(address).collect(), threshold)
}

struct Vault(Fixture, Address);

impl Vault {
    /// Two of the keys 3, 4 and 5, with 1,000 base units.
    fn new() -> Self {
        let (mut fixture, terms) = (upgraded(council(&[1])), terms(&[3, 4, 5], 2).unwrap());
        let to = vault::address(&address(2), &[0; 16], &terms);
        let create = Action::from(vault::Action::Create { salt: [0; 16], terms });
        fixture.run(2, vec![create.clone(), bank::Action::Transfer { to, amount: Amount(1000) }.into()]);
        assert_eq!(code(&fixture.run(2, vec![create])), "vault_exists");
        Self(fixture, to)
    }

    fn sequence(&self) -> u64 {
        read_record::<vault::Record>(&self.0.get(&vault::record_key(&self.1)).unwrap()).unwrap().sequence
    }

    fn proposal(&self, actions: Vec<Action>) -> Proposal {
        Proposal { vault: self.1, sequence: self.sequence(), expires_ms: NOW_MS, actions }
    }

    fn approved(&self, proposal: &Proposal, signers: &[u8]) -> carrier::Action {
        let approvals = signers.iter().map(|&signer| proposal.approve(self.0.genesis.chain(), &key(signer)));
        carrier::Action::Proposal(proposal.clone().into(), approvals.collect())
    }

    /// The relayer's outcome, and the vault's receipt if it acted.
    fn relay(&mut self, action: &carrier::Action) -> (String, Option<Receipt>) {
        let transaction = refilled(&mut self.0).transaction(RELAYER, vec![action.clone().into()]);
        let receipts = self.0.block(&[self.0.bundle(std::slice::from_ref(&transaction))]).1;
        let find = |id| receipts.iter().find(|receipt| receipt.id == id).cloned();
        let own = find(transaction.id()).unwrap();
        assert_eq!(
            (own.signer, own.fee, own.movements()),
            (address(RELAYER), transaction.body().fee, vec![])
        );
        (code(&own).into(), find(action.id()))
    }

    fn run(&mut self, actions: Vec<Action>, signers: &[u8]) -> String {
        self.relay(&self.approved(&self.proposal(actions), signers)).0
    }
}

#[test]
fn proposal_runs_once_as_the_vault_with_a_receipt_of_its_own() {
    let mut vault = Vault::new();
    let action = vault.approved(&vault.proposal(vec![transfer(99, 1000)]), &[5, 7, 3]);
    (0..2 * TAU).for_each(|_| drop(vault.0.block(&[])));
    let receipt = vault.relay(&action).1.unwrap();
    assert_eq!(
        (receipt.signer, receipt.fee, bank::payments(&receipt)),
        (vault.1, Amount::ZERO, vec![(address(99), Amount(1000))])
    );
    assert_eq!(vault.relay(&action), ("wrong_sequence".into(), None));
    assert_eq!((vault.0.get(&bank::account_key(&vault.1)), vault.sequence()), (None, 1));
}

#[test]
fn proposal_without_the_vaults_consent_costs_its_relayer_and_changes_nothing() {
    let mut vault = Vault::new();
    let sound = vault.proposal(vec![transfer(99, 1)]);
    let carrier::Action::Proposal(_, approvals) = vault.approved(&sound, &[3, 4]) else { panic!() };
    let altered = Proposal { actions: vec![transfer(RELAYER, 1)], ..sound.clone() };
    let foreign = [3, 4].map(|member| sound.approve(Fixture::named("other").genesis.chain(), &key(member)));
    for (action, expected) in [
        (vault.approved(&sound, &[3, 7]), "too_few_approvals"),
        (vault.approved(&sound, &[3, 3]), "too_few_approvals"),
        (vault.approved(&sound, &[]), "too_few_approvals"),
        (vault.approved(&Proposal { expires_ms: NOW_MS - 1, ..sound.clone() }, &[3, 4]), "proposal_expired"),
        (vault.approved(&Proposal { sequence: 1, ..sound.clone() }, &[3, 4]), "wrong_sequence"),
        (vault.approved(&Proposal { vault: address(3), ..sound.clone() }, &[3, 4]), "no_such_vault"),
        (carrier::Action::Proposal(altered.into(), approvals), "bad_approval"),
        (carrier::Action::Proposal(sound.clone().into(), foreign.into()), "bad_approval"),
    ] {
        assert_eq!(
            (vault.relay(&action), vault.sequence(), vault.0.balance(99)),
            ((expected.into(), None), 0, None)
        );
    }
}

#[test]
fn proposal_that_failed_or_was_cancelled_never_runs_later() {
    let mut vault = Vault::new();
    let unfunded = vault.approved(&vault.proposal(vec![transfer(99, 1), transfer(99, 5000)]), &[3, 4]);
    let (outcome, receipt) = vault.relay(&unfunded);
    assert_eq!(outcome, "insufficient_funds");
    assert_eq!(receipt.unwrap().outcome, Outcome::Failed { action: 1, failure: bank::INSUFFICIENT_FUNDS });
    vault.0.run(2, vec![bank::Action::Transfer { to: vault.1, amount: Amount(9000) }.into()]);
    let cancelled = vault.approved(&vault.proposal(vec![transfer(99, 1)]), &[3, 4]);
    assert_eq!(vault.run(vec![], &[4, 5]), "applied");
    assert_eq!([vault.relay(&unfunded).0, vault.relay(&cancelled).0], ["wrong_sequence"; 2]);
    assert_eq!(vault.0.balance(99), None);
}

#[test]
fn replaced_members_count_for_nothing_also_on_what_they_signed_ahead() {
    let mut vault = Vault::new();
    let ahead = vault.approved(&Proposal { sequence: 1, ..vault.proposal(vec![transfer(99, 1)]) }, &[3, 4]);
    let replace = vec![Action::from(vault::Action::Replace(terms(&[6], 1).unwrap()))];
    assert_eq!(code(&vault.0.run(3, replace.clone())), "no_such_vault");
    assert_eq!(vault.run(replace, &[3, 5]), "applied");
    assert_eq!(
        [vault.relay(&ahead).0, vault.run(vec![transfer(99, 1)], &[6])],
        ["too_few_approvals", "applied"]
    );
    let weak = Address(PublicKey([0; 32]));
    assert_eq!(Terms::new(vec![weak], 1), Err(InvalidTerms::Weak(weak)));
    assert!([terms(&[], 0), terms(&[1, 1], 1), terms(&[1], 0), terms(&[1], 2)].iter().all(Result::is_err));
}

#[test]
fn vault_votes_as_a_validator() {
    let mut vault = Vault::new();
    let seat = Replace(key(1).public_key(), Validator { voter: vault.1, ..validator(1, 1) });
    assert_eq!(vote(&mut vault.0, 1, &seat), Ok(true));
    let price = action(vault.0.ledger.rules().set_version, &Price(FeePrice(700)));
    assert_eq!(
        (vault.run(vec![price], &[3, 4]), vault.0.ledger.rules().fee_price),
        ("applied".into(), FeePrice(700))
    );
}

#[test]
fn carrier_travels_alone_and_holds_no_other_or_weak_party() {
    let vault = Vault::new();
    let inner = Action::from(vault.approved(&vault.proposal(vec![]), &[3, 4]));
    let nested = Action::from(vault.approved(&vault.proposal(vec![inner.clone()]), &[3, 4]));

    for actions in [vec![nested], vec![inner, transfer(2, 1)]] {
        let body = vault.0.body(2, actions);
        assert!(
            codec::decode::<Body>(&codec::encode(&body), 1 << 20)
                .unwrap_err()
                .to_string()
                .contains("only action")
        );
        let signed = body.sign(vault.0.genesis.chain(), &key(2));
        assert_eq!(signed, Err(InvalidTransaction::Carrier));
    }
    let burn = bank::Action::TransferAll { to: Address(PublicKey([0; 32])) };
    let burning =
        vault.0.transaction(2, vec![vault.approved(&vault.proposal(vec![burn.into()]), &[3, 4]).into()]);
    assert!(matches!(Protocol::latest().admits(&burning), Err(Inadmissible::WeakAddress(_))));
}

fn sponsored(fixture: &Fixture, holder: u8, actions: Vec<Action>) -> Action {
    let Body { signer, first, last, salt, actions, .. } = fixture.body(holder, actions);
    Sponsored { holder: signer, first, last, salt, actions }
        .sign(fixture.genesis.chain(), &key(holder))
        .unwrap()
}

#[test]
fn sponsored_body_pays_once_whoever_carries_it_and_after_a_restart() {
    let mut fixture = upgraded(council(&[1]));
    let action = sponsored(&fixture, 3, vec![transfer(99, 7)]);
    let rivals = [4, 5, 6].map(|sponsor| fixture.transaction(sponsor, vec![action.clone()]));
    let receipts = fixture.block(&[fixture.bundle(&rivals[..2])]).1;
    let carried = receipts.iter().find(|receipt| receipt.id == rivals[0].followed_id()).unwrap();
    assert_eq!((receipts.len(), carried.signer, carried.fee), (2, address(3), Amount::ZERO));
    assert_eq!([3, 4, 5].map(|who| START.0 - fixture.balance(who).unwrap()), [7, rivals[0].body().fee.0, 0]);

    let late = fixture.body(6, vec![action]).sign(fixture.genesis.chain(), &key(6));
    assert_eq!(late, Err(InvalidTransaction::SponsoredRange));
    for _ in 0..TAU {
        fixture.ledger = fixture.restore(fixture.snapshot()).unwrap();
        fixture.assert_no_effect(fixture.bundle(&rivals[2..]), 0);
    }
}

#[test]
fn sponsor_can_alter_nothing() {
    let mut fixture = upgraded(council(&[1]));
    let Action::Carrier(carrier::Action::Sponsored(mut body, signature)) =
        sponsored(&fixture, 3, vec![transfer(99, 7)])
    else {
        panic!()
    };
    body.actions = vec![transfer(4, 7)];
    let altered = fixture.transaction(4, vec![carrier::Action::Sponsored(body, signature).into()]);
    fixture.assert_no_effect(fixture.bundle(&[altered]), BAD_SIGNATURE);
}
