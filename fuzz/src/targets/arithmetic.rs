//! Every back end of the arithmetic, against arkworks. An input is read as elements are stored, so a run of equal
//! bytes is a run of equal limbs.

use ark_bls12_381::{Fq, Fr, G1Affine, G1Projective};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{AdditiveGroup, BigInt, BigInteger, FftField, Field, Fp, MontBackend, MontConfig};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use tamandua_arithmetic::{Backend, Domain};

use crate::{Case, case, leak};

const MAX_ELEMENTS: usize = 44;

fn elements<C: MontConfig<N>, const N: usize>(input: &[u8]) -> Vec<Fp<MontBackend<C, N>, N>> {
    let element = |bytes: &[u8]| {
        let mut number = BigInt(std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word])));
        while number >= C::MODULUS {
            number.sub_with_borrow(&C::MODULUS);
        }
        Fp::new_unchecked(number)
    };
    input.chunks_exact(8 * N).take(MAX_ELEMENTS).map(element).collect()
}

/// Zero, one, the largest element, and all ones.
fn edges<C: MontConfig<N>, const N: usize>() -> Vec<u8> {
    let one = Fp::<MontBackend<C, N>, N>::new_unchecked(BigInt::one());
    let ones = BigInt([u64::MAX; N]) >> (64 * N as u32 + 1 - C::MODULUS.num_bits());
    [BigInt::zero(), one.0, (-one).0, ones].iter().flat_map(BigInt::to_bytes_le).collect()
}

fn scalars(backend: Backend, scalars: &[Fr]) {
    let terms: Vec<_> =
        scalars.iter().enumerate().map(|(start, weight)| (*weight, &scalars[start..])).collect();
    let entry =
        |index| terms.iter().filter_map(|(weight, vector)| Some(*weight * vector.get(index)?)).sum::<Fr>();
    assert_eq!(backend.combine(&terms, scalars.len()), Vec::from_iter((0..scalars.len()).map(entry)));

    let Some(size) = scalars.len().checked_ilog2().map(|bits| 1 << bits) else { return };
    let (root, position) = (Fr::get_root_of_unity(size as u64).unwrap(), scalars.len() - size);
    let roots: Vec<Fr> = (0..size as u64).map(|power| root.pow([power])).collect();
    let domain = Domain::new(&roots);
    let mut quotient = domain.quotients(backend);
    quotient.add(position, &scalars[..size]);
    let quotient = quotient.finish();
    for ((value, quotient), root) in scalars.iter().zip(&quotient).zip(&roots) {
        assert_eq!(*quotient * (*root - roots[position]), (*value - scalars[position]) * roots[position]);
    }
    assert_eq!(quotient.iter().zip(&roots).map(|(value, root)| *value * root).sum::<Fr>(), Fr::ZERO);
}

pub fn cases() -> Vec<Case> {
    let backends = leak(Backend::all().unwrap());
    let members = leak([0, 1, -1, 2, -2].map(|log| (G1Affine::generator() * Fr::from(log)).into_affine()));
    let (of_fr, of_fq) = (edges::<ark_bls12_381::FrConfig, 4>(), edges::<ark_bls12_381::FqConfig, 6>());

    let vectors = case([of_fr.clone(), of_fr.repeat(5)], move |input| {
        backends.iter().for_each(|backend| scalars(*backend, &elements(input)));
        Some(())
    });
    let multiples = case([of_fr.clone(), of_fr.repeat(4)], move |input| {
        let terms: Vec<(G1Affine, Fr)> = members.iter().copied().cycle().zip(elements(input)).collect();
        let expected: G1Projective = terms.iter().map(|(point, scalar)| *point * scalar).sum();
        backends.iter().for_each(|backend| assert_eq!(backend.msm(&terms), expected));
        Some(())
    });
    // With weights of one, any points of the curve will do. An x that has no point stands for the identity.
    let sums = case([of_fq.repeat(5)], move |input| {
        let point = |(place, x): (usize, Fq)| {
            G1Affine::get_point_from_x_unchecked(x, place % 3 == 0).unwrap_or_default()
        };
        let points: Vec<_> = elements(input).into_iter().enumerate().map(point).collect();
        let terms: Vec<_> = points.iter().map(|point| (*point, Fr::ONE)).collect();
        backends
            .iter()
            .for_each(|backend| assert_eq!(backend.msm(&terms), points.iter().sum::<G1Projective>()));
        Some(())
    });

    let mut compressed = Vec::new();
    members.iter().for_each(|point| point.serialize_compressed(&mut compressed).unwrap());
    let decoding = case([compressed.clone(), compressed.repeat(8)], move |input| {
        let list = &input.as_chunks().0[..MAX_ELEMENTS.min(input.len() / 48)];
        let read = |bytes: &[u8; 48]| G1Affine::deserialize_compressed_unchecked(&bytes[..]).ok();
        let expected: Option<Vec<_>> = list.iter().map(read).collect();
        backends.iter().for_each(|backend| assert_eq!(backend.decompress(list), expected));
        let points = expected?;
        let are_members = points.iter().all(G1Affine::is_in_correct_subgroup_assuming_on_curve);
        backends.iter().for_each(|backend| assert_eq!(backend.all_in_subgroup(&points), are_members));
        Some(())
    });
    vec![vectors, multiples, sums, decoding]
}
