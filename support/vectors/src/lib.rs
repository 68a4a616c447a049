//! Published test vectors. They lie beside the checkout, in `../shared/vectors`, under their own licences.

use std::{fs, path::Path};

/// Makes a function a test, which shows as ignored where the vectors are absent.
#[cfg(has_vectors)]
#[macro_export]
macro_rules! vector_test {
    ($test:item) => {
        #[test]
        $test
    };
}

/// Makes a function a test, which shows as ignored where the vectors are absent.
#[cfg(not(has_vectors))]
#[macro_export]
macro_rules! vector_test {
    ($test:item) => {
        #[test]
        #[ignore = "../shared/vectors is absent"]
        $test
    };
}

/// The file with this name. It panics if that is missing, or is not JSON.
pub fn read(name: &str) -> serde_json::Value {
    let path = Path::new(env!("VECTORS")).join(name);
    let bytes = fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    serde_json::from_slice(&bytes).expect("the vectors are JSON")
}
