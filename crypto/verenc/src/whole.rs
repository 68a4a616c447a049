//! An Ed25519 key's seed, which `ssh` and `openssl` need and no proof here can cover.
//!
//! It travels under a pad that only the scalar gives. So whoever recovers the scalar gets the seed, and can tell
//! whether it is the right one.

use tamandua_primitives::{SigningKey, codec};
use zeroize::Zeroizing;

use crate::keys::Inner;
use crate::xof::{Xof, xor_into};
use crate::{Binding, Claim, Error, Form, Kind, PublicKey, Secret, Statement};

impl Secret {
    /// [`statement`](Self::statement), with whatever more it takes to give this key back in `form`.
    pub fn whole_statement(
        &self,
        binding: &Binding,
        receiver: &PublicKey,
        form: Form,
    ) -> Result<Statement, Error> {
        let masked_seed = if let Inner::Ed25519(_, Some(seed)) = &self.0 {
            Some(*self.padded(seed, binding, receiver))
        } else {
            None
        };
        let is_plain = masked_seed.is_none()
            && !matches!((self.kind(), form), (Kind::X25519, Form::Age) | (Kind::Secp256k1, Form::Hex));
        if is_plain {
            self.statement(binding, receiver)
        } else {
            Ok(Statement::Whole { key: self.public_key()?, form, masked_seed })
        }
    }

    /// This key with the seed that `claim` has for it, if that is its seed.
    pub(crate) fn with_seed_of(self, claim: &Claim) -> Self {
        let Statement::Whole { masked_seed: Some(masked), .. } = &claim.statement else { return self };
        let whole = Self::from(&SigningKey::from_seed(&self.padded(masked, &claim.binding, &claim.receiver)));
        if whole.public_key() == self.public_key() { whole } else { self }
    }

    fn padded(&self, bytes: &[u8; 32], binding: &Binding, receiver: &PublicKey) -> Zeroizing<[u8; 32]> {
        let mut pad = Zeroizing::new(
            Xof::new("seed").put(self.material()).put(codec::encode(&(binding, receiver))).digest(),
        );
        xor_into(&mut *pad, bytes);
        pad
    }
}
