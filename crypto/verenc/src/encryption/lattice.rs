//! ML-KEM (FIPS 203), whole. It hashes the coins into the noise, which is what stops a prover from choosing a
//! capsule that opens one way and decapsulates another.

macro_rules! level {
    ($name:ident) => {
        pub(crate) mod $name {
            use ml_kem::$name::{DecapsulationKey, EncapsulationKey};
            use ml_kem::{Decapsulate, KeyExport};

            use crate::Error;
            use crate::encryption::{Coins, Kem, Shared};

            impl Kem for EncapsulationKey {
                fn encapsulate(&self, coins: &[Coins]) -> Vec<(Vec<u8>, Shared)> {
                    let capsules =
                        coins.iter().map(|coins| self.encapsulate_deterministic((&**coins).into()));
                    capsules.map(|(capsule, shared)| (capsule.to_vec(), Shared::new(shared.into()))).collect()
                }

                fn is_capsule(&self, _: &[u8]) -> bool {
                    true
                }
            }

            pub(in crate::encryption) fn kem(key: &[u8]) -> Result<Box<dyn Kem>, Error> {
                let key = key.try_into().ok().and_then(|key| EncapsulationKey::new(key).ok());
                Ok(Box::new(key.ok_or(Error::InvalidKey("the ML-KEM key fails the check of FIPS 203"))?))
            }

            pub(in crate::encryption) fn decapsulate(seed: &[u8; 64], capsule: &[u8]) -> Option<Shared> {
                let key = DecapsulationKey::from_seed((*seed).into());
                Some(Shared::new(key.decapsulate(capsule.try_into().ok()?).into()))
            }

            pub(crate) fn public_key<const LEN: usize>(seed: &[u8; 64]) -> Box<[u8; LEN]> {
                let key = DecapsulationKey::from_seed((*seed).into()).encapsulation_key().to_bytes();
                key.to_vec().try_into().expect("the variant has its level's length")
            }
        }
    };
}

level!(ml_kem_512);
level!(ml_kem_768);
level!(ml_kem_1024);
