//! Receivers and deposits.

use tamandua_dictionary::Key;
use tamandua_ledger::limits::MAX_TRANSACTION_WEIGHT;
use tamandua_ledger::modules::escrow::{self, Deposit, DepositId, OfflineOnly, Receiver};
use tamandua_ledger::modules::{Label, blobs_of, read_record};
use tamandua_ledger::*;
use tamandua_primitives::codec;
use tamandua_verenc::{
    Binding, Claim, Family, Keeping, Kind, PublicKey, RsaPublicKey, Scheme, Sealed, Secret, Statement, trial,
};

use crate::fixture::*;

fn label(text: &str) -> Label {
    text.parse().unwrap()
}

fn secret(kind: Kind, number: u8) -> Secret {
    Secret::generate(kind, &[number; 32]).unwrap()
}

fn vault() -> Secret {
    secret(Kind::Ed25519, 9)
}

fn register(chain: &Chain, owner: u8, name: &str, vault: &Secret) -> escrow::Action {
    let context = escrow::possession_context(chain, &address(owner), &label(name));
    let possession = vault.prove_possession(&context.0).unwrap();
    escrow::Action::Register { name: label(name), key: vault.public_key().unwrap(), possession }
}

/// For owner 2.
fn seal(chain: &Chain, secret: &Secret, vault: &Secret) -> Sealed {
    let binding = Binding::new("payroll").unwrap().on_chain(chain.hash.0, address(2).0.0);
    let scheme = Scheme::default_for(secret.kind()).unwrap();
    Sealed::new(secret, vault.public_key().unwrap(), scheme, binding, &[0; 32]).unwrap()
}

fn deposit(name: &str, sealed: &Sealed) -> escrow::Action {
    escrow::Action::Deposit { receiver: label(name), sealed: Box::new(sealed.clone()) }
}

fn failure(fixture: &mut Fixture, signer: u8, action: escrow::Action) -> Option<Failure> {
    match fixture.run(signer, vec![action.into()]).outcome {
        Outcome::Applied { .. } => None,
        Outcome::Failed { failure, .. } => Some(failure),
    }
}

/// A chain on which account 1 has registered `vault`.
fn with_receiver(vault: &Secret) -> (Fixture, Chain) {
    let mut fixture = Fixture::new();
    let chain = fixture.genesis.chain().clone();
    assert_eq!(failure(&mut fixture, 1, register(&chain, 1, "vault", vault)), None);
    (fixture, chain)
}

fn rsa(len: usize, exponent: u32) -> RsaPublicKey {
    RsaPublicKey { modulus: vec![0xff; len], exponent }
}

#[test]
fn a_name_goes_to_the_first_receiver_and_names_its_key_as_a_blob() {
    for (kind, is_held) in [(Kind::P256, true), (Kind::MlKem1024, false)] {
        let (mut fixture, chain) = with_receiver(&secret(kind, 0));
        for owner in [1, 2] {
            let again = register(&chain, owner, "vault", &vault());
            assert_eq!(failure(&mut fixture, owner, again), Some(escrow::NAME_TAKEN));
        }
        let (key, public) = (escrow::receiver_key(&label("vault")), secret(kind, 0).public_key().unwrap());
        let value = fixture.get(&key).unwrap();
        let record: Receiver = read_record(&value).unwrap();
        assert_eq!((record.owner, record.is_held, record.height), (address(1), is_held, Height(1)));
        assert_eq!(record.fingerprint, public.fingerprint());
        assert_eq!(blobs_of(&key, &value), [blob_hash(&codec::encode(&public))]);
    }
}

#[test]
fn a_proof_of_possession_serves_no_other_owner_name_or_chain() {
    let (mut fixture, other) = (Fixture::new(), Fixture::named("other"));
    let chain = fixture.genesis.chain().clone();
    let mut renamed = register(&chain, 1, "other", &vault());
    if let escrow::Action::Register { name, .. } = &mut renamed {
        *name = label("vault");
    }
    for action in [
        register(&chain, 2, "vault", &vault()),
        register(other.genesis.chain(), 1, "vault", &vault()),
        renamed,
    ] {
        assert_eq!(failure(&mut fixture, 1, action), Some(escrow::INVALID_PROOF));
    }
    let key = PublicKey::MlKem512(Box::new([0xff; 800]));
    let unreduced = escrow::Action::Register { name: label("vault"), key, possession: Vec::new() };
    assert_eq!(failure(&mut fixture, 1, unreduced), Some(escrow::INVALID_KEY));
    assert_eq!(fixture.get(&escrow::receiver_key(&label("vault"))), None);
}

#[test]
fn a_deposit_is_recorded_once_and_its_blob_gives_the_secret() {
    for (kind, receiver) in [(Kind::Secp256k1, Kind::Ed25519), (Kind::Aes128, Kind::MlKem768)] {
        let (key, vault) = (secret(kind, 0), secret(receiver, 1));
        let (mut fixture, chain) = with_receiver(&vault);
        let sealed = seal(&chain, &key, &vault);
        let item = fixture.bundle(&[fixture.transaction(2, vec![deposit("vault", &sealed).into()])]);
        let mut twin = fixture.restore(fixture.snapshot()).unwrap();
        let checked = twin.check_proposal(&[&item], |_| None).unwrap();
        let blobs = twin.execute(2_000, &checked).blobs;
        fixture.block(&[item]);

        let id = DepositId::of(&label("vault"), &sealed);
        let value = fixture.get(&escrow::deposit_key(id)).unwrap();
        let record: Deposit = read_record(&value).unwrap();
        assert_eq!((record.id, record.owner, record.kind, &*record.label), (id, address(2), kind, "payroll"));
        assert_eq!((record.fingerprint, record.height), (sealed.claim.statement.fingerprint(), Height(2)));
        for prefix in [escrow::deposits_by(&address(2)), escrow::deposits_to(&label("vault"))] {
            assert_eq!(fixture.get(&Key::join(&[&prefix, &id.0.0]).unwrap()).as_ref(), Some(&value));
        }
        assert_eq!(blobs_of(&escrow::deposit_key(id), &value), [blob_hash(&blobs[0])]);
        let backup: tamandua_verenc::Backup = codec::decode(&blobs[0], blobs[0].len()).unwrap();
        assert_eq!(backup.recover(&vault).unwrap().to_file(), key.to_file());
        assert_eq!(failure(&mut fixture, 2, deposit("vault", &sealed)), Some(escrow::ALREADY_DEPOSITED));
    }
}

#[test]
fn a_false_or_misplaced_deposit_pays_its_fee_and_leaves_nothing() {
    let (mut fixture, chain) = with_receiver(&vault());
    let key = secret(Kind::Ed25519, 0);
    let honest = seal(&chain, &key, &vault());
    let rebound = |chain: &Chain, owner: u8| {
        let binding = Binding::new("payroll").unwrap().on_chain(chain.hash.0, address(owner).0.0);
        Claim { binding, ..honest.claim.clone() }
    };
    let cheat = |secret, spoiled| trial::prove(honest.claim.clone(), secret, &[0; 32], spoiled).unwrap();
    let elsewhere = seal(Fixture::named("other").genesis.chain(), &key, &vault());
    let other_key = secret(Kind::Ed25519, 1);
    for (signer, name, sealed, expected) in [
        (2, "vault", cheat(&other_key, &[]), escrow::INVALID_PROOF),
        (2, "vault", cheat(&key, &[(5, 0), (5, 1)]), escrow::INVALID_PROOF),
        (3, "vault", honest.clone(), escrow::WRONG_BINDING),
        (3, "vault", Sealed { claim: rebound(&chain, 3), ..honest.clone() }, escrow::INVALID_PROOF),
        (2, "vault", elsewhere.clone(), escrow::WRONG_BINDING),
        (2, "vault", Sealed { claim: rebound(&chain, 2), ..elsewhere }, escrow::INVALID_PROOF),
        (2, "vault", seal(&chain, &key, &other_key), escrow::WRONG_RECEIVER_KEY),
        (2, "nobody", honest.clone(), escrow::NO_SUCH_RECEIVER),
    ] {
        let (size, balance) = (fixture.ledger.summary().dictionary.size, fixture.balance(signer));
        assert_eq!(failure(&mut fixture, signer, deposit(name, &sealed)), Some(expected));
        assert!(fixture.ledger.summary().dictionary.size == size && fixture.balance(signer) < balance);
    }
}

#[test]
fn every_scheme_on_the_chain_has_128_bits_against_a_prover_who_can_retry() {
    for name in escrow::SCHEMES {
        assert!(name.parse::<Scheme>().unwrap().security_bits(Keeping::All) > 128.0 - 1e-9, "{name}");
    }
}

#[test]
fn a_transaction_with_numbers_of_its_own_does_not_decode() {
    let (mut fixture, chain) = with_receiver(&vault());
    let key = secret(Kind::Ed25519, 0);
    let claim =
        Claim { scheme: trial::scheme(Family::Dkgith, 16, 1, 1), ..seal(&chain, &key, &vault()).claim };
    let sealed = trial::prove(claim, &key, &[0; 32], &[]).unwrap();
    let item = fixture.bundle(&[fixture.transaction(2, vec![deposit("vault", &sealed).into()])]);
    fixture.assert_no_effect(item, 1);
}

#[test]
fn what_is_offline_only_says_why_and_is_refused_unverified() {
    let (mut fixture, chain) = with_receiver(&vault());
    let honest = seal(&chain, &secret(Kind::P256, 0), &vault());
    let (subset, wide) = ("dkgith-64-48".parse().unwrap(), "dkgith-256-16".parse().unwrap());
    let claim = || honest.claim.clone();
    for (claim, reason) in [
        (
            Claim { statement: Statement::Key(PublicKey::Rsa(rsa(256, 65537))), ..claim() },
            OfflineOnly::RsaKey,
        ),
        (Claim { scheme: subset, ..claim() }, OfflineOnly::Scheme(subset)),
        (
            Claim { scheme: wide, receiver: PublicKey::Rsa(rsa(512, 65537)), ..claim() },
            OfflineOnly::TooHeavy(wide),
        ),
    ] {
        assert_eq!(escrow::deposit_weight(&claim), Err(reason));
        assert!(reason.to_string().contains("offline only"));
        let action = deposit("vault", &Sealed { claim, ..honest.clone() });
        assert_eq!(failure(&mut fixture, 2, action), Some(escrow::OFFLINE_ONLY));
    }
}

#[test]
fn every_curve_or_aes_key_fits_a_transaction_for_each_usual_receiver() {
    let fixture = Fixture::new();
    let kinds = [Kind::Ed25519, Kind::P256, Kind::Secp256k1, Kind::MlKem512, Kind::MlKem768, Kind::MlKem1024];
    let keys = kinds.map(|kind| secret(kind, 0).public_key().unwrap());
    for statement in keys[..3].iter().cloned().map(Statement::Key).chain([Statement::Aes128([[0; 16]; 2])]) {
        for receiver in keys.iter().cloned().chain([256, 384, 512].map(|len| PublicKey::Rsa(rsa(len, 65537))))
        {
            let scheme = Scheme::default_for(statement.kind()).unwrap();
            let claim = Claim { scheme, binding: Binding::default(), statement: statement.clone(), receiver };
            let verifying = escrow::deposit_weight(&claim).unwrap();
            let sealed = Sealed { claim, proof: vec![0; Sealed::MAX_PROOF_BYTES] };
            let weight = fixture.body(2, vec![deposit("vault", &sealed).into()]).weight();
            assert!(verifying < weight && weight <= MAX_TRANSACTION_WEIGHT);
        }
    }
}

#[test]
fn a_dearer_rsa_receiver_weighs_more() {
    let claim = seal(Fixture::new().genesis.chain(), &secret(Kind::Ed25519, 0), &vault()).claim;
    let weight =
        |key| escrow::deposit_weight(&Claim { receiver: PublicKey::Rsa(key), ..claim.clone() }).unwrap();
    let weights = [rsa(0, 0), rsa(256, 3), rsa(256, 65537), rsa(256, u32::MAX), rsa(512, 65537)].map(weight);
    assert!(weights.is_sorted_by(|a, b| a < b), "{weights:?}");
}

#[test]
fn newer_kinds_need_protocol_2_and_stay_out_of_release_1s_listings() {
    let mut fixture = crate::protocol2::upgraded(crate::votes::council(&[1]));
    let chain = fixture.genesis.chain().clone();
    assert_eq!(failure(&mut fixture, 1, register(&chain, 1, "vault", &vault())), None);
    for kind in [Kind::P384, Kind::X25519, Kind::Aes256] {
        let sealed = seal(&chain, &secret(kind, 0), &vault());
        assert!(Protocol::of(1).has_actions(&[deposit("vault", &sealed).into()]).is_err());
        assert_eq!(failure(&mut fixture, 2, deposit("vault", &sealed)), None);
        assert_eq!(failure(&mut fixture, 2, deposit("vault", &sealed)), Some(escrow::ALREADY_DEPOSITED));
        let older = escrow::deposit_key(DepositId::of(&label("vault"), &sealed));
        let newer = escrow::of_newer_kinds(&older);
        assert_eq!((fixture.get(&older), blobs_of(&newer, &fixture.get(&newer).unwrap()).len()), (None, 1));
    }
}
