//! Whether two sources show one chain.

use super::{LightBlock, LightClient, LightError, verify};

/// Whether enough of the trusted block's validators signed `block` to be held to it.
pub fn is_signed(light: &LightClient, block: &LightBlock) -> bool {
    let verdict = light.trust().block().map(|trusted| verify::contradiction(trusted, block));
    matches!(verdict, Some(LightError::Conflict { .. }))
}

/// Checks that two sources' blocks of one height, the trusted height or an earlier one, are the same.
pub fn compare(light: &LightClient, ours: &LightBlock, other: &LightBlock) -> Result<(), LightError> {
    light.check_chain(ours).and(light.check_chain(other))?;
    let missing = LightError::Missing { height: ours.height() };
    let trusted = light.trust().block().filter(|_| ours.height() == other.height()).ok_or(missing.clone())?;
    if ours.hash() == other.hash() {
        return Ok(());
    }
    if ours.hash() == trusted.hash() {
        return Err(verify::contradiction(trusted, other));
    }
    // Neither is verified. If the trusted validators did not sign both, either source may be the liar.
    Err(match is_signed(light, ours) && is_signed(light, other) {
        true => LightError::Conflict { trusted: ours.clone(), other: other.clone() },
        false => missing,
    })
}
