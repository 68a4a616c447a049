//! Why a proof is refused, or could not be made.

/// What is wrong with a proof, an insertion or a store.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Error {
    #[error("a VRF proof is not that of the label and version")]
    Vrf,
    #[error("a path does not lead to the root")]
    Path,
    #[error("a version's epoch is out of order, or outside those that its tree spans")]
    Epoch,
    #[error("a proof does not open the values that were asked for")]
    Opening,
    #[error("a position already has a leaf")]
    Occupied,
    #[error("the insertions are out of order, or do not describe a tree")]
    Malformed,
    #[error("a label has over {} versions", crate::MAX_VERSIONS)]
    TooManyVersions,
    #[error("the store does not have the value of a leaf")]
    Missing,
    #[error("{0}")]
    Store(String),
}
