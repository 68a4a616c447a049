//! The canonical encoding and its limits.

use tamandua_primitives::codec::{self, DecodeError, Varint};
use tamandua_primitives::{Hash, Hasher};

#[test]
fn a_value_decodes_from_exactly_its_own_bytes() {
    let value = (7u32, String::from("slot"), Some(Hash([3; 32])));
    let decode = codec::decode::<(u32, String, Option<Hash>)>;
    let bytes = codec::encode(&value);
    assert_eq!(codec::encoded_len(&value), bytes.len());
    assert_eq!(decode(&bytes, bytes.len()), Ok(value));
    assert_eq!(decode(&bytes, 10), Err(DecodeError::TooLarge { size: bytes.len(), limit: 10 }));
    for len in 0..bytes.len() {
        assert!(matches!(decode(&bytes[..len], 100), Err(DecodeError::Malformed(_))));
    }
    assert!(matches!(decode(&[bytes, vec![0]].concat(), 100), Err(DecodeError::Malformed(_))));
}

#[test]
fn a_list_over_its_limit_is_refused() {
    let bytes = codec::encode(&vec![1u8, 2, 3]);
    assert_eq!(codec::bounded::<_, u8, 3>(&mut &bytes[..]).unwrap(), [1, 2, 3]);
    assert_eq!(codec::bounded_bytes::<_, 3>(&mut &bytes[..]).unwrap(), [1, 2, 3]);
    assert!(codec::bounded::<_, u8, 2>(&mut &bytes[..]).is_err());
    assert!(codec::bounded_bytes::<_, 2>(&mut &bytes[..]).is_err());
    assert!(codec::bounded::<_, u8, 3>(&mut &bytes[..6]).is_err());
    assert!(codec::bounded_bytes::<_, 3>(&mut &bytes[..6]).is_err());
    assert!(codec::bounded_bytes::<_, 3>(&mut &[0xff; 4][..]).is_err());
}

#[test]
fn a_varint_takes_a_byte_for_every_seven_bits() {
    assert_eq!(codec::encode(&Varint(300)), [0xac, 0x02]);
    for bits in 0..=64u32 {
        let varint = Varint(u64::MAX.checked_shr(64 - bits).unwrap_or(0));
        let bytes = codec::encode(&varint);
        assert_eq!(bytes.len(), bits.div_ceil(7).max(1) as usize);
        assert_eq!(codec::decode(&bytes, 10), Ok(varint));
    }
}

#[test]
fn a_padded_cut_or_overlong_varint_is_refused() {
    let overflowing = [&[0xff; 9][..], &[2]].concat();
    for bytes in [&[][..], &[0x80], &[0x80, 0], &[0xff, 0x80, 0], &overflowing, &[0x81; 11]] {
        assert!(codec::decode::<Varint>(bytes, 20).is_err(), "{bytes:?}");
    }
}

#[test]
fn a_hash_covers_its_domain_and_the_values_encoding() {
    let hash = Hash::of("a", &(1u8, 2u16));
    assert_eq!(hash, Hasher::new("a").bytes(&[1]).bytes(&[2, 0]).finish());
    assert_ne!(Hasher::new("a").bytes(b"b").finish(), Hasher::new("ab").finish());
    assert_eq!(hash.to_string().parse(), Ok(hash));
}
