//! ElGamal to Z = zG: the capsule is rG, and its secret a hash of rZ.

use std::sync::OnceLock;

use zeroize::Zeroizing;

use super::{Coins, Kem, Shared};
use crate::Error;
use crate::curve::{Curve, Table, Timing};
use crate::xof::Xof;

pub(super) struct ElGamal<C> {
    key: C,
    timing: Timing,
    uses: usize,
    table: OnceLock<Table<C>>,
}

impl<C: Curve> ElGamal<C> {
    pub(super) fn new(key: &[u8], timing: Timing, uses: usize) -> Result<Self, Error> {
        Ok(Self { key: C::key(key)?, timing, uses, table: OnceLock::new() })
    }
}

impl<C: Curve> Kem for ElGamal<C> {
    fn encapsulate(&self, coins: &[Coins]) -> Vec<(Vec<u8>, Shared)> {
        let table = self.table.get_or_init(|| match self.timing {
            Timing::Constant => Table::constant_time(self.key),
            Timing::Variable => Table::variable_time(self.key, self.uses),
        });
        let points = coins.iter().flat_map(|coins| {
            let r = Zeroizing::new(Xof::new("elgamal/r").put(coins).stream().scalar());
            [C::generator_table(self.timing).mul(&r), table.mul(&r)]
        });
        let encoded = Zeroizing::new(C::encode_all(&points.collect::<Vec<_>>()));
        let pairs = encoded.chunks(2 * C::POINT_LEN).map(|pair| pair.split_at(C::POINT_LEN));
        pairs.map(|(capsule, point)| (capsule.to_vec(), shared(capsule, point))).collect()
    }

    fn is_capsule(&self, bytes: &[u8]) -> bool {
        C::decode(bytes).is_some()
    }
}

pub(super) fn decapsulate<C: Curve>(secret: &C::Scalar, capsule: &[u8]) -> Option<Shared> {
    Some(shared(capsule, &Zeroizing::new(C::encode_all(&[C::decode(capsule)? * secret]))))
}

pub(crate) fn shared(capsule: &[u8], point: &[u8]) -> Shared {
    Shared::new(Xof::new("elgamal/key").put(capsule).put(point).digest())
}
