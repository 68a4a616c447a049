//! What can be wrong with a credential's parts.

use crate::voprf::MAX_BATCH;

/// Why an input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Error {
    #[error("the bytes are not a group element other than the identity")]
    Element,
    #[error("an input has at most 65,535 bytes, not {0}")]
    InputTooLong(usize),
    #[error("a batch has from 1 to {MAX_BATCH} elements, not {0}")]
    BatchSize(usize),
    #[error("the evaluation is not proved to be under the expected key")]
    Evaluation,
    #[error("plain attributes have 8 to 64 bits and hashed ones 128 to 256, in whole bytes")]
    Scheme,
    #[error("the attribute has {found} bytes, and the scheme takes {expected}")]
    AttributeLength { expected: usize, found: usize },
    #[error("the bytes are not a master public key of format 1")]
    MasterKey,
    #[error("the key is not derived from the master key")]
    Derivation,
}
