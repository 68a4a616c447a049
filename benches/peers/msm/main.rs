//! The same MSMs of 1,024 points in blst, in mcl and in Tamandua, which take turns. Each is given its own form of the
//! points beforehand, and no tables. Prints the median seconds as JSON.

use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use ark_bls12_381::{Fr, G1Affine};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{BigInteger, PrimeField};
use ark_serialize::CanonicalSerialize;
use blst::min_pk::{AggregatePublicKey, PublicKey};
use blst::{MultiPoint, blst_p1_affine};
use sha2::{Digest, Sha512};
use tamandua_arithmetic::Backend;
use tamandua_peers::median;

const POINTS: u64 = 1024;
const ROUNDS: u64 = 41;

fn scalar(round: u64, index: u64) -> Fr {
    Fr::from_le_bytes_mod_order(&Sha512::digest((round * POINTS + index).to_le_bytes()))
}

fn compressed(point: G1Affine) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    point.serialize_compressed(&mut bytes)?;
    Ok(bytes)
}

fn for_blst(point: &G1Affine) -> Result<blst_p1_affine> {
    PublicKey::uncompress(&compressed(*point)?).map(Into::into).map_err(|error| anyhow!("{error:?}"))
}

fn for_mcl(point: &G1Affine) -> Result<mcl_rust::G1> {
    mcl_rust::G1::from_str(&format!("1 {} {}", point.x, point.y), 10).context("mcl refuses a point")
}

fn timed<T>(samples: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    samples.push(start.elapsed().as_secs_f64());
    result
}

fn main() -> Result<()> {
    ensure!(mcl_rust::init(mcl_rust::CurveType::BLS12_381), "mcl lacks the curve");
    let points = Vec::from_iter(
        (0..POINTS).map(|index| (G1Affine::generator() * scalar(ROUNDS, index)).into_affine()),
    );
    let blst_points = points.iter().map(for_blst).collect::<Result<Vec<_>>>()?;
    let mcl_points = points.iter().map(for_mcl).collect::<Result<Vec<_>>>()?;
    let (mut ours, mut blst, mut mcl) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let scalars = Vec::from_iter((0..POINTS).map(|index| scalar(round, index)));
        let terms = Vec::from_iter(points.iter().copied().zip(scalars.iter().copied()));
        let sum = timed(&mut ours, || Backend::chosen().msm(&terms)).into_affine();

        let bytes = Vec::from_iter(scalars.iter().flat_map(|scalar| scalar.into_bigint().to_bytes_le()));
        let theirs = AggregatePublicKey::from(timed(&mut blst, || blst_points.mult(&bytes, 255)));
        ensure!(theirs.to_public_key().compress()[..] == compressed(sum)?, "blst has another sum");

        let scalars = scalars.iter().map(|scalar| mcl_rust::Fr::from_str(&scalar.to_string(), 10));
        let (scalars, mut theirs) =
            (scalars.collect::<Option<Vec<_>>>().context("mcl refuses a scalar")?, mcl_rust::G1::zero());
        timed(&mut mcl, || mcl_rust::G1::mul_vec(&mut theirs, &mcl_points, &scalars));
        ensure!(theirs == for_mcl(&sum)?, "mcl has another sum");
    }
    println!("{}", serde_json::json!({ "ours": median(ours), "blst": median(blst), "mcl": median(mcl) }));
    Ok(())
}
