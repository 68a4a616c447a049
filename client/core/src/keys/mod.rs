//! From recovery words to a key.

mod mnemonic;
mod slip10;

pub use self::mnemonic::{Mnemonic, MnemonicError};
pub use self::slip10::derive_key;
