//! Keys that come back as the files that they came in, with other programs as the judges.

use tamandua_verenc::*;

use crate::support::*;

fn whole_claim(key: &Secret, form: Form) -> Claim {
    let claim = claim(trial::scheme(Family::Dkgith, 4, 2, 2), key, &vault(Kind::Ed25519, 0));
    Claim { statement: key.whole_statement(&claim.binding, &claim.receiver, form).unwrap(), ..claim }
}

fn through(claim: Claim, key: &Secret) -> Secret {
    Sealed::of_claim(claim, key, &[0; 32])
        .unwrap()
        .verify()
        .unwrap()
        .keep_all()
        .recover(&vault(Kind::Ed25519, 0))
        .unwrap()
}

#[test]
fn each_kind_of_file_makes_the_round_trip() {
    const OPENSSL: &str = "openssl pkey -pubout -in";
    const NAMED: &str = "openssl ec -pubout -param_enc named_curve -in";
    const SSH: &str = "ssh-keygen -y -f";
    let mut makers = vec![
        ("openssl genpkey -algorithm ed25519 -out key".to_owned(), "openssl pkey -in"),
        ("openssl ecparam -genkey -name secp384r1 -out key".into(), OPENSSL),
        ("ssh-keygen -q -t ed25519 -N '' -C '' -f key".into(), SSH),
        ("ssh-keygen -q -t ecdsa -b 384 -N '' -C '' -f key".into(), SSH),
    ];
    // Half of them are the negative of their edwards25519 scalar.
    makers.extend((0..8).map(|_| ("openssl genpkey -algorithm x25519 -out key".into(), OPENSSL)));
    for curve in ["prime256v1", "secp384r1", "secp256k1"] {
        let make = format!("openssl ecparam -genkey -name {curve} -param_enc explicit");
        makers.extend([
            (format!("{make} -out key"), NAMED),
            (format!("{make} | openssl pkey -out key"), NAMED),
        ]);
    }
    for (make, judge) in makers {
        let folder = Folder::new();
        let file = folder.run(&format!("{make}; cat key"));
        let key = Secret::from_file(&file, None).unwrap_or_else(|error| panic!("{make}: {error}"));
        let claim = whole_claim(&key, Form::of_file(&file));
        let form = if let Statement::Whole { form, .. } = claim.statement { form } else { Form::Usual };
        folder.write("back", through(claim, &key).to_file_as(form).unwrap());
        assert_eq!(
            folder.run(&format!("chmod 600 back; {judge} back")),
            folder.run(&format!("{judge} key")),
            "{make}"
        );
        if judge != SSH {
            assert_eq!(
                PublicKey::from_file(&folder.run(&format!("{OPENSSL} key"))).ok(),
                key.public_key().ok()
            );
        }
    }
}

#[test]
fn a_false_seed_leaves_the_scalar_and_cannot_be_put_in_afterwards() {
    let key = secret(Kind::Ed25519, 0);
    let (honest, mut false_one) = (whole_claim(&key, Form::OpenSsh), whole_claim(&key, Form::OpenSsh));
    let Statement::Whole { masked_seed: Some(seed), .. } = &mut false_one.statement else { unreachable!() };
    assert_ne!(*seed, *key.signing_key().unwrap().seed().unwrap());
    seed[0] ^= 1;
    let found = through(false_one.clone(), &key);
    assert!(found.public_key() == key.public_key() && found.signing_key().unwrap().seed().is_none());
    let proof = Sealed::of_claim(honest, &key, &[0; 32]).unwrap().proof;
    assert!(Sealed { claim: false_one, proof }.verify().is_err());
}

#[test]
fn an_x25519_scalar_that_no_clamped_key_has_still_comes_back() {
    let key = tamandua_verenc::trial::unclamped(8);
    let found = through(whole_claim(&key, Form::Age), &key);
    assert!(found.public_key() == key.public_key() && found.to_file_as(Form::Age).is_err());
    assert!(found.to_file().unwrap().starts_with(b"-----BEGIN TAMANDUA UNCLAMPED"));
}
