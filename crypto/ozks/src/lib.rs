//! OPTIKS's ordered zero-knowledge set: VRF, tree, proofs and audit.
