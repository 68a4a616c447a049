//! SHAKE256 over a tag and length-prefixed fields: the random oracle of every protocol here.

use shake::{ExtendableOutput, Shake256, Shake256Reader, Update, XofReader};
use zeroize::Zeroizing;

use crate::curve::Uniform;

pub(crate) type Digest = [u8; 32];

#[derive(Clone)]
pub(crate) struct Xof(Shake256);

impl Xof {
    /// Starts a hash. `tag` names its one use.
    pub(crate) fn new(tag: &str) -> Self {
        Self(Shake256::default().chain("tamandua/verenc/")).put(tag)
    }

    pub(crate) fn put(mut self, field: impl AsRef<[u8]>) -> Self {
        let field = field.as_ref();
        self.0.update(&(field.len() as u32).to_le_bytes());
        self.0.update(field);
        self
    }

    pub(crate) fn put_all(self, fields: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        fields.into_iter().fold(self, Self::put)
    }

    pub(crate) fn index(self, index: usize) -> Self {
        self.put((index as u16).to_le_bytes())
    }

    pub(crate) fn stream(self) -> Stream {
        Stream(self.0.finalize_xof())
    }

    pub(crate) fn digest(self) -> Digest {
        self.stream().array()
    }
}

/// A hash's output, as long as it is read.
pub(crate) struct Stream(Shake256Reader);

impl Stream {
    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.read(&mut bytes);
        bytes
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(vec![0; len]);
        self.0.read(&mut bytes);
        bytes
    }

    pub(crate) fn scalar<F: Uniform>(&mut self) -> F {
        F::reduced(&Zeroizing::new(self.array()))
    }

    /// A uniform number below `bound`, which is from 1 to 256.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        loop {
            let candidate = usize::from(self.array::<1>()[0]) & (bound.next_power_of_two() - 1);
            if candidate < bound {
                return candidate;
            }
        }
    }

    /// Marks a uniform subset of `size` among `count` things, by a partial Fisher–Yates shuffle.
    pub(crate) fn subset(&mut self, count: usize, size: usize) -> Vec<bool> {
        let (mut order, mut chosen) = ((0..count).collect::<Vec<_>>(), vec![false; count]);
        for place in 0..size {
            order.swap(place, place + self.below(count - place));
            chosen[order[place]] = true;
        }
        chosen
    }
}

pub(crate) fn xor_into(target: &mut [u8], other: &[u8]) {
    target.iter_mut().zip(other).for_each(|(a, b)| *a ^= b);
}
