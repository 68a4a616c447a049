//! RSA public keys, and arithmetic modulo one.

use borsh::{BorshDeserialize, BorshSerialize};
use crypto_bigint::BoxedUint;
use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use rsa::traits::PublicKeyParts;
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use crate::Error;
use crate::xof::{Stream, Xof};

const MIN_BYTES: usize = 128;
const BAD_SIZE: Error = Error::InvalidKey("an RSA modulus is odd and has from 1,024 to 4,096 bits");
const BAD_EXPONENT: Error = Error::InvalidKey("an RSA public exponent is odd, above 1 and below 2^32");

/// An RSA public key.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct RsaPublicKey {
    /// n, big-endian, with no leading zero.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, { RsaPublicKey::MAX_BYTES }>")]
    pub modulus: Vec<u8>,
    /// e.
    pub exponent: u32,
}

impl RsaPublicKey {
    /// The longest modulus.
    pub const MAX_BYTES: usize = 512;

    pub(crate) fn of(key: &impl PublicKeyParts) -> Result<Self, Error> {
        let exponent = key.e().to_be_bytes_trimmed_vartime();
        let exponent =
            exponent.iter().try_fold(0u32, |sum, &byte| Some(sum.checked_mul(256)? + u32::from(byte)));
        let modulus = key.n().to_be_bytes_trimmed_vartime().into();
        Ok(Self { modulus, exponent: exponent.ok_or(BAD_EXPONENT)? }.ring()?.key)
    }

    pub(crate) fn ring(&self) -> Result<Ring, Error> {
        if !(MIN_BYTES..=Self::MAX_BYTES).contains(&self.modulus.len()) || self.modulus[0] == 0 {
            return Err(BAD_SIZE);
        }
        if self.exponent == 1 || self.exponent.is_multiple_of(2) {
            return Err(BAD_EXPONENT);
        }
        let modulus =
            BoxedUint::from_be_slice_vartime(&self.modulus).into_odd().into_option().ok_or(BAD_SIZE)?;
        Ok(Ring { key: self.clone(), params: BoxedMontyParams::new_vartime(modulus) })
    }
}

/// The integers modulo a well-formed key's n.
pub(crate) struct Ring {
    key: RsaPublicKey,
    params: BoxedMontyParams,
}

impl Ring {
    pub(crate) fn key(&self) -> &RsaPublicKey {
        &self.key
    }

    pub(crate) fn modulus(&self) -> &BoxedUint {
        self.params.modulus()
    }

    pub(crate) fn bits(&self) -> u32 {
        self.modulus().bit_width_vartime()
    }

    /// The length of an encoded element.
    pub(crate) fn len(&self) -> usize {
        self.key.modulus.len()
    }

    pub(crate) fn one(&self) -> BoxedMontyForm {
        BoxedMontyForm::one(&self.params)
    }

    /// Takes only a number below n, at n's length.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Option<BoxedMontyForm> {
        let integer = BoxedUint::from_be_slice(bytes, self.params.bits_precision()).ok()?;
        (bytes.len() == self.len() && integer < *self.modulus())
            .then(|| BoxedMontyForm::new(integer, &self.params))
    }

    pub(crate) fn encode(&self, element: &BoxedMontyForm) -> Vec<u8> {
        let bytes = Zeroizing::new(Zeroizing::new(element.retrieve()).to_be_bytes());
        bytes[bytes.len() - self.len()..].to_vec()
    }

    /// A uniform element, by rejection.
    pub(crate) fn sample(&self, stream: &mut Stream) -> BoxedMontyForm {
        loop {
            let mut bytes = stream.bytes(self.len());
            bytes[0] &= u8::MAX >> self.key.modulus[0].leading_zeros();
            if let Some(element) = self.decode(&bytes) {
                return element;
            }
        }
    }

    /// Elements that follow from the key alone. A prover who could choose them would choose 1.
    pub(crate) fn bases(&self) -> impl Iterator<Item = BoxedMontyForm> {
        let mut stream = Xof::new("rsa/bases").put(codec::encode(&self.key)).stream();
        std::iter::repeat_with(move || self.sample(&mut stream))
    }

    /// To the e, in a time that depends on e alone.
    pub(crate) fn raise(&self, base: &BoxedMontyForm) -> BoxedMontyForm {
        let mut power = base.clone();
        for bit in (0..self.key.exponent.ilog2()).rev() {
            power = Zeroizing::new(power).square();
            if self.key.exponent >> bit & 1 == 1 {
                power *= base;
            }
        }
        power
    }
}
