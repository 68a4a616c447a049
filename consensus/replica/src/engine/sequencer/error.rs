//! What stops a sequencer.

/// Why a chain could not start, or a block was not made. Applications are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SequencerError {
    /// The chain id, a time, the validators or the list of applications is unusable.
    #[error("the sequencer cannot run: {0}")]
    Invalid(String),
    /// An application disagrees with the first. Nothing was committed.
    #[error("application {app} disagrees with application 0 about {about}")]
    Diverged {
        /// The application.
        app: usize,
        /// What they disagree about.
        about: String,
    },
    /// An application rejected the proposal in ProcessProposal.
    #[error("application {app} rejected the proposal for height {height}")]
    Rejected {
        /// The application.
        app: usize,
        /// The proposal's height.
        height: u64,
    },
    /// An application's answer would have stopped CometBFT.
    #[error("the application broke a rule of ABCI: {0}")]
    BrokenRule(String),
    /// The keys at hand have at most two thirds of the power.
    #[error("the sequencer lacks the keys to sign height {height}; give it those of the new validators")]
    NoQuorum {
        /// The height that cannot be signed.
        height: u64,
    },
}
