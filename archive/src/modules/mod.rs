//! What an archive answers for each module, beyond values and listings.

mod validators;
