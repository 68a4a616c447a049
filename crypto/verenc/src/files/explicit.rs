//! A curve that is spelled out instead of named, as `openssl ecparam -param_enc explicit` writes it.

use pkcs8::ObjectIdentifier;
use pkcs8::der::asn1::{AnyRef, BitStringRef, UintRef};
use pkcs8::der::{Decode, Tagged};
use sec1::EcPrivateKey;

use super::error::OTHER_CURVE;
use super::{KeyFileError, P256, P384, SECP256K1, parts};

/// The curve that an algorithm's `parameters` name or spell out.
pub(super) fn curve(parameters: Option<AnyRef<'_>>) -> Result<ObjectIdentifier, KeyFileError> {
    let parameters = parameters.ok_or(OTHER_CURVE)?;
    parameters.decode_as().ok().or_else(|| spelled_out(parameters)).ok_or(OTHER_CURVE)
}

/// The generator and its order tell a curve. If the rest differs, the key does not match the public key beside it.
fn spelled_out(parameters: AnyRef<'_>) -> Option<ObjectIdentifier> {
    let [_, _, _, generator, order, ..] = parameters.decode_as::<Vec<AnyRef<'_>>>().ok()?[..] else {
        return None;
    };
    let mut largest = order.decode_as::<UintRef<'_>>().ok()?.as_bytes().to_vec();
    let mut one = vec![0; largest.len()];
    (*largest.last_mut()?, *one.last_mut()?) = (largest.last()?.checked_sub(1)?, 1);
    let is_it = |&curve: &ObjectIdentifier| {
        let times = |scalar: &[u8]| parts::scalar(curve, scalar).ok()?.public_key().ok();
        let is_order = times(&largest).is_some()
            && parts::scalar(curve, order.value().strip_prefix(&[0]).unwrap_or(order.value())).is_err();
        is_order && times(&one) == parts::point(curve, generator.value()).ok()
    };
    [P256, P384, SECP256K1].into_iter().find(is_it)
}

/// A SEC 1 key with its parameters, if it has any. The library reads it only where those are a name.
pub(super) fn sec1(der: &[u8]) -> Option<(EcPrivateKey<'_>, Option<AnyRef<'_>>)> {
    let [version, key, ref rest @ ..] = Vec::<AnyRef<'_>>::from_der(der).ok()?[..] else { return None };
    let (private_key, 1) = (
        key.decode_as::<&pkcs8::der::asn1::OctetStringRef>().ok()?.as_bytes(),
        version.decode_as::<u8>().ok()?,
    ) else {
        return None;
    };
    let (mut parameters, mut public_key) = (None, None);
    for field in rest {
        match (field.tag().is_context_specific(), field.tag().number().0) {
            (true, 0) => parameters = Some(AnyRef::from_der(field.value()).ok()?),
            (true, 1) => public_key = Some(BitStringRef::from_der(field.value()).ok()?.as_bytes()?),
            _ => return None,
        }
    }
    Some((EcPrivateKey { private_key, parameters: None, public_key }, parameters))
}
