//! A verifier without the data executes a write from a witness that has gone stale, and a reader checks
//! the result from the digest alone.
//!
//! Run it with `cargo run -p tamandua-dictionary --example stale_witness`.

use tamandua_dictionary::{Access, Error, Key, KeySet, Mirror, Params, Prover, Value, Verifier};
use tamandua_primitives::vector::Kzg;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scheme = Kzg::new(64)?;
    let nest = |number: u32| Key::new(format!("nest/{number:04}").as_bytes());
    let entries: Vec<_> =
        (0..2000).map(|n| Ok((nest(n)?, Value::new(b"ants")?))).collect::<Result<_, Error>>()?;

    let mut verifier = Verifier::genesis(scheme.clone(), Params::new(10, 1)?, entries.clone())?;
    let mut mirror = Mirror::genesis(scheme.clone(), entries)?;
    let prover = Prover::new(scheme.clone());
    println!("{} slots stand behind {} commitments", verifier.digest().size, verifier.digest().buckets(64));

    // Two parties fetch their witnesses at the same height.
    let (first, second) = (nest(701)?, nest(702)?);
    let deleter = prover.witness(&mirror, &KeySet::from_iter([(first.clone(), Access::Delete)]))?;
    let slow = prover.witness(&mirror, &KeySet::from_iter([(second.clone(), Access::Delete)]))?;

    // The first deletion takes away the predecessor that the second witness offers. It works all the same.
    for (key, witness) in [(first, deleter), (second, slow)] {
        let witness = verifier.verify(&witness)?;
        let (result, changes) = verifier.apply_block(|block| block.delete(&key, &witness));
        result?;
        mirror.apply(&changes)?;
        println!("block {} deleted {} with a witness of height 0", changes.height, key.escape_ascii());
    }

    let prefix = Key::new(b"nest/070")?;
    let proof = prover.listing(&mirror, &prefix, &prefix, 100)?;
    for (key, value) in proof.verify(&scheme, verifier.digest())?.list(&prefix, &prefix, 100)?.entries {
        println!("proved: {} holds {}", key.escape_ascii(), value.escape_ascii());
    }
    Ok(())
}
