use ark_bls12_381::{Fq, Fr, G1Affine};
use ark_ff::Field;

use super::*;
use crate::kernels::{Pair, ProductSums};

const PORTABLE: &dyn Kernels = &On::<Word, 7, 5>::LANES;

/// The portable kernels, of which the one with this number gets one result wrong.
struct Faulty(usize);

impl Kernels for Faulty {
    fn add_pairs(&self, points: &mut [G1Affine], chords: &[Pair], tangents: &[Pair]) {
        PORTABLE.add_pairs(
            points,
            &chords[usize::from(self.0 == 0)..],
            &tangents[usize::from(self.0 == 1)..],
        );
    }

    fn raise(&self, elements: &mut [Fq], exponent: &[u64]) {
        PORTABLE.raise(elements, exponent);
        *elements.last_mut().unwrap() += Fq::from(self.0 == 2);
    }

    fn add_combination(&self, sums: &mut [Fr], terms: &[(Fr, &[Fr])]) {
        PORTABLE.add_combination(sums, terms);
        *sums.last_mut().unwrap() += Fr::from(self.0 == 3);
    }

    fn product_sums(&self, len: usize) -> Box<dyn ProductSums> {
        let mut sums = PORTABLE.product_sums(len);
        sums.add(&vec![Fr::from(self.0 != 4); len], &Fr::ONE, &vec![Fr::ONE; len]);
        sums
    }
}

fn choose(
    fast: Option<&'static dyn Kernels>,
    setting: &str,
) -> (&'static str, Option<Unusable>, Option<Unusable>) {
    let choice = Choice::among(&[("fast", fast), ("portable", Some(PORTABLE))], setting.as_ref());
    (choice.backend.unwrap().name, choice.obstacle().cloned(), choice.fault)
}

#[test]
fn a_back_end_with_any_wrong_kernel_is_never_used() {
    for faulty in &[Faulty(0), Faulty(1), Faulty(2), Faulty(3), Faulty(4)] {
        let wrong = Some(Unusable::Wrong("fast"));
        assert_eq!(choose(Some(faulty), ""), ("portable", None, wrong.clone()));
        assert_eq!(choose(Some(faulty), "fast"), ("portable", wrong.clone(), wrong));
    }
    assert_eq!(choose(Some(&Faulty(5)), ""), ("fast", None, None));
    let only_wrong = [("portable", Some(&Faulty(0) as _)), ("emulated", Some(PORTABLE))];
    let choice = Choice::among(&only_wrong, "".as_ref());
    assert!(choice.backend.is_none() && choice.obstacle() == Some(&Unusable::Wrong("portable")));
}

#[test]
fn a_name_forces_a_back_end_or_says_why_it_cannot() {
    assert_eq!(choose(Some(PORTABLE), " Portable\r"), ("portable", None, None));
    assert_eq!(choose(None, ""), ("portable", None, None));
    assert_eq!(choose(None, "fast"), ("portable", Some(Unusable::Unsupported("fast")), None));
    assert_eq!(choose(None, "sse").1, Some(Unusable::Unknown("sse".into())));
}
