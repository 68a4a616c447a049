//! PEM as it is found: among other blocks and text, indented, rewrapped, and with the headers of RFC 1421,
//! none of which the strict parsers of RFC 7468 take.

use base64::prelude::{BASE64_STANDARD, Engine};
use zeroize::Zeroizing;

use super::KeyFileError;

const LINE_BYTES: usize = 48;

pub(super) struct Block<'a> {
    pub(super) label: &'a str,
    /// The cipher and its IV, if the block is encrypted in OpenSSL's traditional way.
    pub(super) dek_info: Option<&'a str>,
    pub(super) bytes: Zeroizing<Vec<u8>>,
}

/// A file's text, without a byte-order mark or space around it. It is empty if the file is not text.
pub(super) fn text(file: &[u8]) -> &str {
    str::from_utf8(file).unwrap_or_default().trim_start_matches('\u{feff}').trim()
}

/// The one block whose label is wanted.
pub(super) fn find(file: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Option<Block<'_>>, KeyFileError> {
    let blocks = text(file).split("-----BEGIN ").skip(1).filter_map(|block| block.split_once("-----"));
    let mut blocks = blocks.filter(|(label, _)| is_wanted(label));
    let Some((label, rest)) = blocks.next() else { return Ok(None) };
    if blocks.next().is_some() {
        return Err(KeyFileError::Several);
    }
    let end = format!("-----END {label}-----");
    let (body, _) = rest.split_once(&end).ok_or(KeyFileError::Damaged("it has no END line"))?;
    let lines = || body.split(['\r', '\n']).map(str::trim_ascii);
    let mut encoded = Zeroizing::new(String::with_capacity(body.len()));
    encoded.extend(lines().filter(|line| !line.contains(':')).flat_map(str::split_ascii_whitespace));
    let bytes =
        BASE64_STANDARD.decode(&*encoded).map_err(|_| KeyFileError::Damaged("its body is not Base64"))?;
    let dek_info = lines().find_map(|line| line.strip_prefix("DEK-Info:")).map(str::trim);
    Ok(Some(Block { label, dek_info, bytes: Zeroizing::new(bytes) }))
}

pub(super) fn encode(label: &str, bytes: &[u8]) -> Zeroizing<String> {
    // Sized once, so that growing leaves no copy of a secret behind.
    let mut text = Zeroizing::new(String::with_capacity(2 * (bytes.len() + label.len()) + 64));
    text.extend(["-----BEGIN ", label, "-----\n"]);
    for line in bytes.chunks(LINE_BYTES) {
        BASE64_STANDARD.encode_string(line, &mut text);
        text.push('\n');
    }
    text.extend(["-----END ", label, "-----\n"]);
    text
}
