//! PLACEHOLDER

use crate::modules::{Context, Effects, Failure, Handler, View};

/// PLACEHOLDER
#[derive(Clone, Debug, PartialEq, Eq, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub struct Action;

impl Handler for Action {
    type Checked = ();

    fn keys(&self, _: &crate::Address) -> Vec<(tamandua_dictionary::Key, tamandua_dictionary::Access)> {
        Vec::new()
    }

    fn check(&self, _: &crate::Chain, _: &crate::Address) -> Result<(), Failure> {
        Err(Failure::MALFORMED_VALUE)
    }

    fn apply((): &(), _: &mut View<'_>, _: &Context<'_>) -> Result<Effects, Failure> {
        Err(Failure::MALFORMED_VALUE)
    }
}
