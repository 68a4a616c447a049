//! Table 1 of "Verifiable Encryption from MPC-in-the-Head", row by row, on one thread.
//!
//! Times are medians, and each round also times the unit: one variable-base multiplication on edwards25519.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use curve25519_dalek::{Scalar, constants::ED25519_BASEPOINT_POINT};
use tamandua_verenc::{Binding, Family, Kind, Scheme, Sealed, Secret, trial};

const ROUNDS: usize = 7;
const MULTIPLICATIONS: u32 = 200;

/// A scheme's numbers; the paper's bytes of proof, ciphertext and subset; and its milliseconds to prove, and to
/// verify and compress.
type Row = (Family, [u16; 3], [usize; 3], [f64; 2]);

const PAPER: [Row; 11] = [
    (Family::Dkgith, [64, 48, 15], [9360, 3120, 975], [182.45, 181.31 + 2.57]),
    (Family::Dkgith, [85, 20, 20], [4276, 1300, 1300], [101.36, 100.93 + 4.76]),
    (Family::Dkgith, [16, 32, 30], [5248, 2080, 1950], [30.55, 29.15 + 1.19]),
    (Family::Dkgith, [4, 64, 48], [8352, 4160, 3120], [15.33, 12.28 + 0.38]),
    (Family::Robust, [132, 64, 67], [11781, 6596, 6499], [6.65, 4.36 + 45.76]),
    (Family::Robust, [192, 36, 145], [15265, 15132, 14065], [8.46, 2.81 + 42.90]),
    (Family::Robust, [160, 80, 55], [14337, 7760, 5335], [9.03, 5.34 + 54.99]),
    (Family::Robust, [256, 226, 30], [26017, 2910, 2910], [16.93, 16.60 + 242.92]),
    (Family::Helium, [16, 31, 31], [40396, 24894, 24894], [12.41, 12.13 + 0.31]),
    (Family::Helium, [57, 22, 22], [29400, 17676, 17676], [23.63, 22.81 + 0.77]),
    (Family::Helium, [256, 16, 16], [21920, 12864, 12864], [67.24, 66.43 + 2.16]),
];

/// The most units that verifying may take on edwards25519.
const TARGETS: [(&str, f64); 2] = [("dkgith-16-32", 700.0), ("robust-132-64", 320.0)];

/// The result of `work`, and the milliseconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

fn unit_ms() -> f64 {
    let scalar = Scalar::from_bytes_mod_order([0xa7; 32]);
    let chain = || (0..MULTIPLICATIONS).fold(ED25519_BASEPOINT_POINT, |point, _| point * black_box(scalar));
    timed(|| black_box(chain())).1 / f64::from(MULTIPLICATIONS)
}

struct Measured {
    sizes: [usize; 3],
    prove_ms: f64,
    /// With compression, which shares its work.
    verify_ms: f64,
    recover_ms: f64,
    verify_units: f64,
}

fn measure(scheme: Scheme, kind: Kind, receiver: Kind) -> Result<Measured, Box<dyn Error>> {
    let (secret, vault) = (Secret::generate(kind, &[1; 32])?, Secret::generate(receiver, &[2; 32])?);
    let (mut rounds, mut sizes, key) = (Vec::new(), [0; 3], vault.public_key()?);
    for round in 0..ROUNDS as u8 {
        let (sealed, prove_ms) =
            timed(|| Sealed::new(&secret, key.clone(), scheme, Binding::default(), &[round; 32]));
        let (sealed, unit_ms) = (sealed?, unit_ms());
        let (verified, verify_ms) = timed(|| sealed.verify().map(|verified| (verified.keep_all(), verified)));
        let (all, verified) = verified?;
        let subset = verified.keep_subset(&[round; 32]);
        let (recovered, recover_ms) = timed(|| subset.recover(&vault));
        assert_eq!(recovered?.statement(&sealed.claim.binding, &key)?, sealed.claim.statement);
        sizes = [sealed.proof.len(), all.ciphertext.len(), subset.ciphertext.len()];
        rounds.push([prove_ms, verify_ms, recover_ms, verify_ms / unit_ms]);
    }
    let [prove_ms, verify_ms, recover_ms, verify_units] = std::array::from_fn(|figure| {
        rounds.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        rounds[ROUNDS / 2][figure]
    });
    Ok(Measured { sizes, prove_ms, verify_ms, recover_ms, verify_units })
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    println!(
        "The paper's rows, on P-256 or to ML-KEM-512, with the paper's figures in brackets. Its times are from"
    );
    println!(
        "another machine. Its AES proofs cover one block and not every key, so only their ciphertexts compare.\n"
    );
    println!(
        "| scheme | proof, B | ciphertext, B | subset, B | prove, ms | verify and compress, ms | recover, ms |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (family, [parties, count, kept], bytes, [prove_ms, verify_ms]) in PAPER {
        let scheme = trial::scheme(family, parties, count, kept);
        let ours = match family {
            Family::Helium => measure(scheme, Kind::Aes128, Kind::MlKem512)?,
            _ => measure(scheme, Kind::P256, Kind::P256)?,
        };
        let sizes = ours.sizes.iter().zip(bytes).map(|(&ours, paper)| {
            format!("{ours} ({paper}, {:+.1}%)", 100.0 * (ours as f64 / paper as f64 - 1.0))
        });
        println!(
            "| {scheme} | {} | {:.1} ({prove_ms:.1}) | {:.1} ({verify_ms:.1}) | {:.2} |",
            sizes.collect::<Vec<_>>().join(" | "),
            ours.prove_ms,
            ours.verify_ms,
            ours.recover_ms
        );
    }

    println!("\nOn edwards25519. The unit took {:.1} µs.\n", unit_ms() * 1e3);
    println!("| scheme | prove, ms | verify and compress, ms | in units | target |\n|---|---|---|---|---|");
    for (name, target) in TARGETS {
        let Measured { prove_ms, verify_ms, verify_units, .. } =
            measure(name.parse()?, Kind::Ed25519, Kind::Ed25519)?;
        let verdict = if verify_units <= target { "met" } else { "missed" };
        println!("| {name} | {prove_ms:.1} | {verify_ms:.1} | {verify_units:.0} | {target}: {verdict} |");
    }
    Ok(())
}
