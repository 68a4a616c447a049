//! Why the pool will not take a transaction, as a word for programs and a sentence for people.

use tamandua_ledger::{Inadmissible, Skip};
use tamandua_protocol::Admission;

/// An [`Admission`], with a code if it is a refusal. The archives' protocol has no place for that, but HTTP has.
#[derive(Clone)]
pub(crate) struct Verdict {
    pub(crate) admission: Admission,
    pub(crate) code: Option<&'static str>,
}

impl Verdict {
    pub(super) fn bad_signature() -> Self {
        Self::refused("bad_signature", "a signature in the request is invalid on this chain")
    }

    fn refused(code: &'static str, reason: impl ToString) -> Self {
        Self { admission: Admission::Refused(reason.to_string()), code: Some(code) }
    }
}

impl From<Admission> for Verdict {
    fn from(admission: Admission) -> Self {
        Self { admission, code: None }
    }
}

impl From<Inadmissible> for Verdict {
    fn from(reason: Inadmissible) -> Self {
        let is_too_new = matches!(reason, Inadmissible::TooNew { .. });
        Self::refused(if is_too_new { "protocol_too_old" } else { "weak_address" }, reason)
    }
}

impl From<Skip> for Verdict {
    fn from(skip: Skip) -> Self {
        let code = match skip {
            Skip::RangeTooLong(_) => "range_too_long",
            Skip::Early(_) => "too_early",
            Skip::Late(_) => "too_late",
            Skip::FeeTooLow(_) => "fee_too_low",
            Skip::CannotPay(_) => "cannot_pay_fee",
            _ => "refused",
        };
        Self::refused(code, skip)
    }
}
