//! The credentials on one thread, beside the `voprf` crate and the figures of DIT's Table I.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use rand_core_06::OsRng;
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_credentials::voprf::{Blinded, SecretKey};
use tamandua_credentials::{Element, pairing};
use voprf::{BlindedElement, Ristretto255, VoprfServer};

const ROUNDS: usize = 7;
const SPELL: Duration = Duration::from_millis(100);
/// Proofs grow with the set bits, so each figure is a mean over this many random attributes.
const ATTRIBUTES: usize = 16;

/// n, and the paper's milliseconds with Ristretto: MasterKeyGen, PKGen without and with a proof, PKVerify.
const TABLE_I: [(usize, [f64; 4]); 5] = [
    (16, [1.34, 0.23, 1.60, 3.06]),
    (32, [2.83, 0.46, 3.15, 5.91]),
    (64, [5.33, 0.92, 6.34, 12.12]),
    (128, [11.02, 1.80, 13.38, 24.05]),
    (256, [20.99, 3.48, 25.35, 46.81]),
];

/// The median microseconds of each job. They take turns, so that a busy spell of the machine slows all.
fn race<const N: usize>(mut jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut rounds = [[0.0; ROUNDS]; N];
    for round in 0..ROUNDS {
        for (job, times) in jobs.iter_mut().zip(&mut rounds) {
            let (start, mut runs) = (Instant::now(), 0);
            while start.elapsed() < SPELL {
                job();
                runs += 1;
            }
            times[round] = start.elapsed().as_secs_f64() * 1e6 / f64::from(runs);
        }
    }
    rounds.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}

fn used<T>(value: T) {
    black_box(value);
}

/// Both sides go from the request's bytes to the answer's, under the same key.
fn evaluation(rng: &mut ChaCha20Rng) {
    let ours = SecretKey::from_seed(&[1; 32], b"").unwrap();
    let theirs = VoprfServer::<Ristretto255>::new_from_seed(&[1; 32], b"").unwrap();
    println!("| evaluate with proof | µs a token | `voprf` crate | ratio |\n|---|---|---|---|");
    for size in [1u8, 10, 100] {
        let blinded = Blinded::new((0..size).map(|n| [n]), rng).unwrap();
        let request: Vec<_> = blinded.elements().iter().map(|element| *element.as_bytes()).collect();
        let mut with_ours = || {
            let elements: Vec<_> = request.iter().map(|bytes| Element::from_bytes(bytes).unwrap()).collect();
            ours.evaluate_blinded(&elements, rng).unwrap()
        };
        let with_theirs = || {
            let elements: Vec<_> =
                request.iter().map(|bytes| BlindedElement::deserialize(bytes).unwrap()).collect();
            let answer = theirs.batch_blind_evaluate(&mut OsRng, &elements).unwrap();
            (
                answer.messages.iter().map(|message| message.serialize()).collect::<Vec<_>>(),
                answer.proof.serialize(),
            )
        };
        let (evaluated, proof) = with_ours();
        blinded.finalize(ours.public(), &evaluated, &proof).unwrap();
        assert_eq!(evaluated[0].as_bytes()[..], with_theirs().0[0][..]);
        let [our, their] =
            race([&mut || used(with_ours()), &mut || used(with_theirs())]).map(|time| time / f64::from(size));
        println!("| batch of {size} | {our:.0} | {their:.0} | {:.2}× |", their / our);
    }
}

fn derivation(rng: &mut ChaCha20Rng) {
    println!(
        "\n| ms (the paper's) | MasterKeyGen | PKGen | PKGen with proof | PKVerify |\n|---|---|---|---|---|"
    );
    for (bits, paper) in TABLE_I {
        let scheme = Scheme::plain(bits).or(Scheme::hashed(bits)).unwrap();
        let master = MasterSecret::from_seed(scheme, &rng.random());
        let attributes: Vec<Vec<u8>> =
            (0..ATTRIBUTES).map(|_| (0..bits / 8).map(|_| rng.random()).collect()).collect();
        let proved: Vec<_> =
            attributes.iter().map(|bytes| (bytes, master.derive_with_proof(bytes).unwrap())).collect();
        let times = race([
            &mut || (0..ATTRIBUTES).for_each(|n| used(MasterSecret::from_seed(scheme, &[n as u8; 32]))),
            &mut || attributes.iter().for_each(|bytes| used(master.derive(bytes))),
            &mut || attributes.iter().for_each(|bytes| used(master.derive_with_proof(bytes))),
            &mut || {
                for (bytes, (key, proof)) in &proved {
                    master.public().verify(bytes, key.public(), proof).unwrap();
                }
            },
        ]);
        let cell = |(time, paper): (&f64, f64)| format!("{:.3} ({paper:.2})", time / 1e3 / ATTRIBUTES as f64);
        let cells: Vec<_> = times.iter().zip(paper).map(cell).collect();
        let name = if scheme.is_hashed() { "NR-hashed" } else { "NR-plain" };
        println!("| {name}, n = {bits} | {} |", cells.join(" | "));
    }
}

fn one_token(rng: &mut ChaCha20Rng) {
    let (key, blinded) =
        (SecretKey::from_seed(&[1; 32], b"").unwrap(), Blinded::new([b"token"], rng).unwrap());
    let (evaluated, proof) = key.evaluate_blinded(blinded.elements(), rng).unwrap();
    let (master, attribute) = (pairing::MasterSecret::generate(rng), pairing::AttributeKey::new(b"epoch"));
    let paired = pairing::Blinded::new(b"token", rng);
    let answer = master.evaluate_blinded(&attribute, paired.request(), rng);
    let [a, b, c, d] = &mut std::array::from_fn(|_| ChaCha20Rng::from_rng(rng));
    let times = race([
        &mut || used(Blinded::new([b"token"], a)),
        &mut || used(pairing::Blinded::new(b"token", b)),
        &mut || used(key.evaluate_blinded(blinded.elements(), c)),
        &mut || used(master.evaluate_blinded(&attribute, paired.request(), d)),
        &mut || used(blinded.finalize(key.public(), &evaluated, &proof).unwrap()),
        &mut || used(paired.finalize(master.public(), &attribute, &answer).unwrap()),
        &mut || used(key.evaluate(black_box(b"token"))),
        &mut || used(master.evaluate(&attribute, black_box(b"token"))),
    ]);
    println!("\n| one token, µs | ristretto255 | pairing (Figure 3) |\n|---|---|---|");
    for (step, times) in
        ["blind", "evaluate with proof", "verify and unblind", "redeem"].iter().zip(times.chunks(2))
    {
        println!("| {step} | {:.0} | {:.0} |", times[0], times[1]);
    }
}

fn main() {
    let rng = &mut ChaCha20Rng::seed_from_u64(0);
    evaluation(rng);
    derivation(rng);
    one_token(rng);
}
