//! The Aardvark authenticated dictionary: a verifier without the data, and its prover.
