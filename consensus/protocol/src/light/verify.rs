//! The checks of hashes and signatures. Those against the local clock are the client's.

use std::time::Duration;

use tendermint::{Time, block::Height, trust_threshold::TrustThresholdFraction};
use tendermint_light_client_verifier::{
    ProdVerifier, Verdict, Verifier,
    errors::VerificationErrorDetail as Detail,
    operations::{ProdVotingPowerCalculator, VotingPowerCalculator},
    options::Options,
    types::{TrustedBlockState, UntrustedBlockState},
};

use super::{LightBlock, LightError, Validators, time_from_ms};

/// To skip heights. With less, a part of the validators could sign a header that names a set of their own making.
const TO_SKIP: TrustThresholdFraction = TrustThresholdFraction::TWO_THIRDS;
/// To report a fork. While under a third of the power is faulty, more than a third includes an honest validator.
const TO_CONTRADICT: TrustThresholdFraction = TrustThresholdFraction::ONE_THIRD;

/// A trusted point from which later blocks are verified.
pub(super) struct Base {
    height: Height,
    time: Time,
    next_validators: Validators,
}

impl Base {
    pub(super) fn genesis(time_ms: u64, validators: Validators) -> Option<Self> {
        // Times must strictly increase, yet the first header's is the genesis time itself.
        let time = time_from_ms(time_ms)?.checked_sub(Duration::from_nanos(1))?;
        Some(Self { height: 0u32.into(), time, next_validators: validators })
    }

    /// The verifier takes the next validators on faith, so they are checked against the header here.
    pub(super) fn at(block: &LightBlock) -> Option<Self> {
        let header = &block.signed_header().header;
        let next_validators = block.next_validators().clone();
        (next_validators.set().hash() == header.next_validators_hash).then_some(Self {
            height: header.height,
            time: header.time,
            next_validators,
        })
    }

    /// Whether a later `block` follows from here. `false` means that too few trusted validators signed to tell.
    pub(super) fn vouches_for(&self, block: &LightBlock) -> Result<bool, LightError> {
        let trusted = TrustedBlockState {
            chain_id: &block.signed_header().header.chain_id,
            header_time: self.time,
            height: self.height,
            next_validators: self.next_validators.set(),
            next_validators_hash: self.next_validators.set().hash(),
        };
        // The verifier looks at the clock before the signatures, which would let a forger pass for a wrong
        // clock. This entry point, with the base's own time for "now", leaves the clock out.
        let options = Options {
            trust_threshold: TO_SKIP,
            trusting_period: Duration::from_nanos(1),
            clock_drift: Duration::ZERO,
        };
        let verdict = ProdVerifier::default().verify_misbehaviour_header(
            untrusted(block),
            trusted,
            &options,
            self.time,
        );
        if matches!(verdict, Verdict::NotEnoughTrust(_)) {
            return Ok(false);
        }
        passed(block, verdict).map(|()| true)
    }
}

/// Checks that `block`'s parts belong together, and that over two thirds of its own validators signed.
pub(super) fn self_consistent(block: &LightBlock) -> Result<(), LightError> {
    let verifier = ProdVerifier::default();
    passed(block, verifier.verify_validator_sets(&untrusted(block)))?;
    passed(block, verifier.verify_commit(&untrusted(block)))
}

/// Checks that `block` is sound, and that enough of `trusted` signed it to skip to it, whatever its height.
pub(super) fn signed_by(trusted: &Validators, block: &LightBlock) -> Result<(), LightError> {
    self_consistent(block)?;
    ProdVotingPowerCalculator::default()
        .check_enough_trust_and_signers(
            block.signed_header(),
            trusted.set(),
            TO_SKIP,
            block.validators().set(),
        )
        .map_err(|error| forged(block, error.detail()))
}

/// What it means that `other` differs from `trusted`, which has the same height.
pub(super) fn contradiction(trusted: &LightBlock, other: &LightBlock) -> LightError {
    if let Err(error) = self_consistent(other) {
        return error;
    }
    // Anyone can sign a header with validators of their own making.
    match ProdVotingPowerCalculator::default().check_enough_trust_and_signers(
        other.signed_header(),
        trusted.validators().set(),
        TO_CONTRADICT,
        other.validators().set(),
    ) {
        Ok(()) => LightError::Conflict { trusted: trusted.clone(), other: other.clone() },
        Err(error) => forged(other, error.detail()),
    }
}

fn untrusted(block: &LightBlock) -> UntrustedBlockState<'_> {
    UntrustedBlockState {
        signed_header: block.signed_header(),
        validators: block.validators().set(),
        next_validators: Some(block.next_validators().set()),
    }
}

fn passed(block: &LightBlock, verdict: Verdict) -> Result<(), LightError> {
    match verdict {
        Verdict::Success => Ok(()),
        Verdict::Invalid(detail) => Err(forged(block, &detail)),
        Verdict::NotEnoughTrust(_) => {
            Err(LightError::Forged { height: block.height(), reason: TOO_FEW_SIGNED.to_owned() })
        }
    }
}

const TOO_FEW_SIGNED: &str = "too few of the chain's validators signed it";

/// The verifier's own messages print whole signatures and validator sets.
fn forged(block: &LightBlock, detail: &Detail) -> LightError {
    let reason = match detail {
        Detail::NotEnoughTrust(_) | Detail::InsufficientSignersOverlap(_) => TOO_FEW_SIGNED,
        Detail::InvalidSignature(_) | Detail::MissingSignature(_) => "a signature is wrong",
        Detail::InvalidValidatorSet(_) | Detail::InvalidNextValidatorSet(_) => {
            "its validators are not the chain's"
        }
        Detail::InvalidCommitValue(_) => "its signatures are for another header",
        Detail::NonMonotonicBftTime(_) => "it is dated before an earlier header",
        _ => "its signatures do not match its validators",
    };
    LightError::Forged { height: block.height(), reason: reason.to_owned() }
}
