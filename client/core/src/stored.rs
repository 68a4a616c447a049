//! A client's own binary files.
//!
//! ```text
//! file = format u32 ‖ checksum (32) ‖ Borsh
//! ```

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, Hasher, codec};
use zeroize::Zeroizing;

const FORMAT: u32 = 1;
pub(crate) const HEADER_BYTES: usize = 36;

/// The bytes of a file. Each kind of file has a `domain` of its own.
pub(crate) fn encode(domain: &str, content: &impl BorshSerialize) -> Zeroizing<Vec<u8>> {
    let content = Zeroizing::new(codec::encode(content));
    let header = codec::encode(&(FORMAT, Hasher::new(domain).bytes(&content).finish()));
    Zeroizing::new([&header, content.as_slice()].concat())
}

/// The content of a file, or what is wrong with it. `advice` follows the news of a wrong checksum.
pub(crate) fn decode<T: BorshDeserialize>(domain: &str, bytes: &[u8], advice: &str) -> Result<T, String> {
    let (header, content) = bytes.split_at(HEADER_BYTES.min(bytes.len()));
    match codec::decode::<(u32, Hash)>(header, HEADER_BYTES).map_err(|error| error.to_string())? {
        (FORMAT, sum) if sum == Hasher::new(domain).bytes(content).finish() => {
            codec::decode(content, content.len()).map_err(|error| error.to_string())
        }
        (FORMAT, _) => Err(format!("its checksum does not match{advice}")),
        (format, _) => Err(format!("it has format {format}; upgrade Tamandua")),
    }
}
