//! A witness's bytes.

use tamandua_dictionary::*;

use crate::fixture::{Fixture, keys};

const NAMED: [&str; 6] = ["a", "k03", "k04", "k09x", "k15", "z"];

#[test]
fn named_keys_are_left_out() {
    let (fixture, named) = (Fixture::small(), keys(&NAMED, Access::Delete));
    let witness = fixture.witness(&NAMED);
    let (short, long) = (witness.encode(&named), witness.encode(&KeySet::default()));
    assert!(short.len() < long.len());
    assert_eq!(Witness::decode(&short, &named, 12).as_ref(), Ok(&witness));
    assert_eq!(Witness::decode(&long, &KeySet::default(), 12).as_ref(), Ok(&witness));
    assert!(Witness::decode(&long, &named, 12).is_err(), "a witness has one encoding");
    assert!(Witness::decode(&short, &named, witness.slots().len() - 1).is_err());
}

#[test]
fn damaged_bytes_never_decode_to_the_same_witness() {
    let (fixture, named) = (Fixture::small(), keys(&NAMED, Access::Delete));
    let witness = fixture.witness(&NAMED);
    let bytes = witness.encode(&named);
    assert!(Witness::decode(&[&bytes[..], &[0]].concat(), &named, 12).is_err());
    for place in 0..bytes.len() {
        assert!(Witness::decode(&bytes[..place], &named, 12).is_err());
        for flip in 1..=u8::MAX {
            let mut damaged = bytes.clone();
            damaged[place] ^= flip;
            assert_ne!(Witness::decode(&damaged, &named, 12).as_ref(), Ok(&witness));
        }
    }
}
