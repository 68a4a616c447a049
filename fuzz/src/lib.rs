//! What the fuzz targets run. A target is a list of [`Case`]s, and an input's first byte picks one.

pub mod targets;
mod world;

use std::{env, fs, path::Path};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Serialize, de::DeserializeOwned};
use tamandua_primitives::codec;

/// Gives `None` if the input was refused, and panics on a finding.
type Run = dyn Fn(&[u8]) -> Option<()>;

/// One way into the code, with valid inputs for it.
pub struct Case {
    seeds: Vec<Vec<u8>>,
    run: Box<Run>,
}

fn case(seeds: impl IntoIterator<Item: Into<Vec<u8>>>, run: impl Fn(&[u8]) -> Option<()> + 'static) -> Case {
    Case { seeds: seeds.into_iter().map(Into::into).collect(), run: Box::new(run) }
}

/// The entry points of the binary for the module `$name` of [`targets`].
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        thread_local!(static CASES: Vec<$crate::Case> = $crate::start($crate::targets::$name::cases));
        libfuzzer_sys::fuzz_target!(init: CASES.with(|_| ()), |input| CASES.with(|cases| $crate::run(cases, input)));
    };
}

/// Makes the cases, and checks that each accepts its seeds. It writes those to the folder that `SEEDS` names.
pub fn start(cases: fn() -> Vec<Case>) -> Vec<Case> {
    // On one thread, an input always takes the same path.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let cases = cases();
    for (case, tag) in cases.iter().zip(0u8..) {
        assert!(!case.seeds.is_empty(), "case {tag} has no seed");
        for (number, seed) in case.seeds.iter().enumerate() {
            assert!((case.run)(seed).is_some(), "case {tag} refuses its seed {number}");
            if let Some(folder) = env::var_os("SEEDS") {
                let path = Path::new(&folder).join(format!("seed-{tag}-{number}"));
                fs::write(path, [&[tag], &seed[..]].concat()).unwrap();
            }
        }
    }
    cases
}

/// Runs one input.
pub fn run(cases: &[Case], input: &[u8]) {
    if let Some((&tag, rest)) = input.split_first() {
        (cases[usize::from(tag) % cases.len()].run)(rest);
    }
}

/// Decodes a value, which must have no encoding but this one.
fn canonical<T: BorshDeserialize + BorshSerialize>(bytes: &[u8]) -> Option<T> {
    let value = shown(codec::decode(bytes, bytes.len()))?;
    assert_eq!(codec::encode(&value), bytes, "a value has two encodings");
    Some(value)
}

/// Reads a value from JSON, which must survive being written and read again.
fn stable_json<T: DeserializeOwned + Serialize>(bytes: &[u8]) -> Option<T> {
    let value = serde_json::from_slice(bytes).ok()?;
    assert_eq!(json(&serde_json::from_slice::<T>(&json(&value)).unwrap()), json(&value));
    Some(value)
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap()
}

/// The value, or else `None` once the error has given its message.
fn shown<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| assert_ne!(error.to_string(), "", "an error has no message")).ok()
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// A new folder that lasts as long as the process.
fn scratch() -> &'static Path {
    leak(tempfile::tempdir().unwrap()).path()
}
