//! Carrying commitments and proofs across changes, without the vectors.

use ark_bls12_381::{Fr, G1Affine};
use ark_ec::CurveGroup;
use ark_ff::{AdditiveGroup, Zero};
use rayon::prelude::*;
use tamandua_arithmetic::{Backend, Term};

use super::prove;
use super::setup::Setup;
use crate::vector::{Change, Commitment, Opening, Scalar, assert_fits, net_changes};

pub(super) fn commitments(setup: &Setup, updates: &[(Commitment, Vec<Change>)]) -> Vec<Commitment> {
    let terms = updates.par_iter().enumerate().flat_map_iter(|(target, (_, changes))| {
        net_changes(setup.size(), changes).into_iter().map(move |(base, scalar)| Term {
            target,
            base,
            scalar,
        })
    });
    let points: Vec<_> = updates.iter().map(|(commitment, _)| commitment.0).collect();
    setup.tables().added(&points, &terms.collect::<Vec<_>>()).into_iter().map(Commitment).collect()
}

/// aSVC's proof update (Tomescu et al., 2020).
///
/// A change at j moves the proof of i by a multiple of `(L_j − ω^(j−i) L_i) / (ω^j − ω^i)`. Both points are
/// in the Lagrange basis, so only a change at i itself needs a key of its own.
pub(super) fn opening(setup: &Setup, opening: Opening, position: usize, changes: &[Change]) -> Opening {
    assert_fits(setup.size(), &[], &[position]);
    let (mut terms, mut at_position, mut own_change) = (Vec::new(), Fr::ZERO, Fr::ZERO);
    for (changed, difference) in net_changes(setup.size(), changes) {
        if changed == position {
            own_change = difference;
        } else {
            let distance = setup.distance(position, changed);
            let scalar = difference * setup.inverse_root(position) * setup.domain().gap(distance);
            terms.push((changed, scalar));
            at_position -= scalar * setup.roots[distance];
        }
    }
    terms.push((position, at_position));
    let mut updated = setup.tables().sum(terms) + opening.0;
    if !own_change.is_zero() {
        updated += Backend::chosen().msm(&[(own_key(setup, position), own_change)]);
    }
    Opening(updated.into_affine())
}

fn own_key(setup: &Setup, position: usize) -> G1Affine {
    let cell = &setup.own_keys[position];
    cell.get().copied().unwrap_or_else(|| {
        // Proving calls rayon, so it stays outside the initialiser. A race only repeats the work.
        let mut unit = vec![Scalar::default(); position];
        unit.push(Scalar::from(1));
        let key = prove::single(setup, &unit, position).0;
        *cell.get_or_init(|| key)
    })
}
