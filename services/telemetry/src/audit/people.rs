//! How many people have one value: exactly while they are few, and then by HyperLogLog.

/// Up to this many are kept by their hashes, in as much room as the registers take.
const EXACT: usize = REGISTERS / 8;
const INDEX_BITS: u32 = 8;
const REGISTERS: usize = 1 << INDEX_BITS;

#[derive(Clone, Debug)]
pub(super) enum People {
    Few(Vec<u64>),
    Many(Box<[u8; REGISTERS]>),
}

impl People {
    pub(super) fn add(&mut self, person: u64) {
        match self {
            Self::Few(people) if people.contains(&person) => {}
            Self::Few(people) if people.len() < EXACT => people.push(person),
            Self::Few(people) => {
                let people = std::mem::take(people);
                *self = Self::Many(Box::new([0; REGISTERS]));
                people.into_iter().chain([person]).for_each(|person| self.add(person));
            }
            Self::Many(registers) => {
                let register = &mut registers[(person >> (u64::BITS - INDEX_BITS)) as usize];
                *register = (*register).max((person << INDEX_BITS).leading_zeros() as u8 + 1);
            }
        }
    }

    /// Past 32 its standard error is 1.04 / √256, or 6.5%.
    pub(super) fn count(&self) -> f64 {
        let registers = match self {
            Self::Few(people) => return people.len() as f64,
            Self::Many(registers) => registers,
        };
        let size = REGISTERS as f64;
        let harmonic: f64 = registers.iter().map(|&rank| 0.5f64.powi(rank.into())).sum();
        let raw = 0.7213 / (1.0 + 1.079 / size) * size * size / harmonic;
        // While registers are still empty, their number is the better guide.
        let empty = registers.iter().filter(|&&rank| rank == 0).count() as f64;
        let count = if raw <= 2.5 * size && empty > 0.0 { size * (size / empty).ln() } else { raw };
        count.max((EXACT + 1) as f64)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Few(people) => 8 * people.capacity(),
            Self::Many(registers) => registers.len(),
        }
    }
}
