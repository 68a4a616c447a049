//! The X25519 keys of `age`, in Bech32.

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32, Hrp};
use curve25519_dalek::scalar::clamp_integer;
use zeroize::Zeroizing;

use super::{KeyFileError, error::MALFORMED};
use crate::keys::Inner;
use crate::{PublicKey, Secret};

const IDENTITY: Hrp = Hrp::parse_unchecked("AGE-SECRET-KEY-");
const RECIPIENT: Hrp = Hrp::parse_unchecked("age");

fn find(text: &str, prefix: Hrp) -> Option<Result<Zeroizing<[u8; 32]>, KeyFileError>> {
    let mut lines =
        text.split(['\r', '\n']).map(str::trim).filter(|line| line.starts_with(&format!("{prefix}1")));
    let line = CheckedHrpstring::new::<Bech32>(lines.next()?).ok().filter(|line| line.hrp() == prefix);
    let key = line.and_then(|line| Zeroizing::new(Vec::from_iter(line.byte_iter()))[..].try_into().ok());
    Some(if lines.next().is_some() {
        Err(KeyFileError::Several)
    } else {
        key.map(Zeroizing::new).ok_or(MALFORMED)
    })
}

pub(super) fn secret(text: &str) -> Option<Result<Secret, KeyFileError>> {
    find(text, IDENTITY).map(|key| Ok(Secret(Inner::X25519(clamp_integer(*key?)))))
}

pub(super) fn public_key(text: &str) -> Option<Result<PublicKey, KeyFileError>> {
    find(text, RECIPIENT).map(|key| Ok(PublicKey::X25519(*key?)))
}

pub(super) fn identity(key: &[u8; 32]) -> Zeroizing<String> {
    Zeroizing::new(
        [&Zeroizing::new(bech32::encode_upper::<Bech32>(IDENTITY, key).expect("it is short")), "\n"].concat(),
    )
}
