//! BIP-39 recovery phrases, in English.

use std::fmt;

use bip39::Language;
use tamandua_error::{Code, Coded};
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

use super::derive_key;

/// `m/44'/1'/0'/0'/0'`. Coin type 1 is the one that SLIP-44 gives to all test networks.
const PATH: [u32; 5] = [44, 1, 0, 0, 0];

const MAX_TEXT_BYTES: usize = 4096;

/// Why some text is not a recovery phrase. It gives positions, from 1, and never a word.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MnemonicError {
    /// The text is far longer than any phrase.
    #[error("the text is too long to be a recovery phrase")]
    TooLong,
    /// The phrase has this many words.
    #[error("a recovery phrase has 12, 15, 18, 21 or 24 words, and this has {0}")]
    WordCount(usize),
    /// The word at this position is not in the list.
    #[error("word {0} of the recovery phrase is not in the BIP-39 English list; check its spelling")]
    UnknownWord(usize),
    /// The word at this position is labelled with another number, as when a card's columns are read across.
    #[error("word {0} of the recovery phrase has another number before it; list the words in order")]
    OutOfOrder(usize),
    /// Every word is in the list, but they do not belong together.
    #[error("the recovery phrase fails its checksum; a word is wrong or out of place")]
    Checksum,
}

impl Coded for MnemonicError {
    fn error_code(&self) -> Code {
        Code::BAD_INPUT
    }
}

/// A recovery phrase. It is wiped when dropped, and `Debug` does not show it.
pub struct Mnemonic(bip39::Mnemonic);

impl Mnemonic {
    /// The phrase of 24 words that stands for `entropy`.
    pub fn of_entropy(entropy: &[u8; 32]) -> Self {
        Self(bip39::Mnemonic::from_entropy_in(Language::English, entropy).expect("256 bits is a valid size"))
    }

    /// Reads a phrase as people write it down: in any case, on one line or many, numbered or not.
    pub fn parse(text: &str) -> Result<Self, MnemonicError> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(MnemonicError::TooLong);
        }
        let parsed = bip39::Mnemonic::parse_in_normalized(Language::English, &bare_words(text)?);
        parsed.map(Self).map_err(|error| match error {
            bip39::Error::BadWordCount(count) => MnemonicError::WordCount(count),
            bip39::Error::UnknownWord(index) => MnemonicError::UnknownWord(index + 1),
            _ => MnemonicError::Checksum,
        })
    }

    /// The words, with one space between them.
    pub fn phrase(&self) -> Zeroizing<String> {
        let mut phrase = Zeroizing::new(String::with_capacity(MAX_TEXT_BYTES));
        self.0.words().for_each(|word| phrase.extend([word, " "]));
        phrase.pop();
        phrase
    }

    /// The BIP-39 seed under a BIP-39 passphrase, which has nothing to do with the keystore's.
    pub fn seed(&self, passphrase: &str) -> Zeroizing<[u8; 64]> {
        Zeroizing::new(self.0.to_seed(passphrase))
    }

    /// The wallet's key: SLIP-10 at `m/44'/1'/0'/0'/0'`, with an empty BIP-39 passphrase.
    pub fn signing_key(&self) -> SigningKey {
        derive_key(&*Zeroizing::new(self.0.to_seed_normalized("")), &PATH)
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Mnemonic(..)")
    }
}

/// The words of `text` in lower case, without their numbering.
fn bare_words(text: &str) -> Result<Zeroizing<String>, MnemonicError> {
    let is_separator = |c: char| {
        c.is_whitespace()
            || "\u{200b}\u{200c}\u{200d}\u{200e}\u{200f}\u{2060}\u{feff}.,:;()[]\"'`“”‘’".contains(c)
    };
    let mut words = Zeroizing::new(String::with_capacity(text.len() + 1));
    let mut position = 1;
    for token in text.split(is_separator).filter(|token| !token.is_empty()) {
        match token.parse::<usize>() {
            Ok(number) if number == position => {}
            Ok(_) => return Err(MnemonicError::OutOfOrder(position)),
            Err(_) => {
                words.extend([token, " "]);
                position += 1;
            }
        }
    }
    words.make_ascii_lowercase();
    Ok(words)
}
