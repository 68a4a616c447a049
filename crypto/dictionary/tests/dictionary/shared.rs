//! Proofs that readers share.

use tamandua_dictionary::*;
use tamandua_primitives::{codec, vector::Kzg};

use crate::fixture::*;

const READ: [&str; 5] = ["k03", "k21", "k10x", "k03", "k04"];

fn proofs(fixture: &Fixture<Kzg>) -> Vec<SharedProof> {
    let reads = READ.map(|text| fixture.prover.look_up(fixture.mirror(), &key(text)).unwrap());
    fixture.prover.together(reads.into()).unwrap()
}

#[test]
fn each_proof_shows_its_own_slot_and_no_other() {
    let fixture = Fixture::small();
    let values = [Some(3), Some(21), None, Some(3), Some(4)].map(|number| number.map(Value::from));
    for ((proof, text), value) in proofs(&fixture).into_iter().zip(READ).zip(values) {
        let read = proof.verify(&fixture.scheme, &fixture.digests[0]).unwrap();
        assert_eq!(read.get(&key(text)).unwrap(), value.as_ref());
        assert!(READ.iter().filter(|other| **other != text).all(|other| read.get(&key(other)).is_err()));
    }
}

#[test]
fn proof_with_any_byte_altered_is_refused() {
    let fixture = Fixture::small();
    let bytes = codec::encode(&proofs(&fixture)[1]);
    for place in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[place] ^= 1 << (place % 8);
        let proof = codec::decode::<SharedProof>(&altered, altered.len());
        assert!(
            !proof.is_ok_and(|proof| proof.verify(&fixture.scheme, &fixture.digests[0]).is_ok()),
            "byte {place}"
        );
    }
}

/// The forger knows a vector for every commitment that it names, so its proof is sound in itself.
#[test]
fn true_proof_of_a_forged_bucket_shows_nothing_about_the_real_one() {
    let fixture = Fixture::small();
    let entries = (0..23).map(|n| (key(&format!("k{n:02}")), Value::from(if n == 3 { 99 } else { n })));
    let forged = Mirror::genesis(fixture.scheme.clone(), entries).unwrap();
    let reads = [&forged, fixture.mirror(), &forged]
        .map(|source| fixture.prover.look_up(source, &key("k03")).unwrap());
    let verified = fixture.prover.together(reads.into()).unwrap().into_iter().map(|proof| {
        proof.verify(&fixture.scheme, &fixture.digests[0]).map(|read| read.get(&key("k03")).unwrap().cloned())
    });
    assert_eq!(Vec::from_iter(verified), [Err(Error::BadProof), Ok(Some(3.into())), Err(Error::BadProof)]);
}
