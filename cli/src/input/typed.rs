//! Arguments as people type and paste them.

use std::path::PathBuf;
use std::{fmt::Display, str::FromStr};

use clap::builder::ValueParser;
use tamandua_ledger::modules::{Label, asset::AssetId, directory::Url, escrow::DepositId};
use tamandua_ledger::{Currency, TxId};
use tamandua_primitives::Hash;
use tamandua_verenc::Fingerprint;

use super::sheet::clean;

const HASH_DIGITS: usize = 64;

/// Without the quotes and the spaces, seen or not, that pasting leaves around it.
pub(crate) fn bare(text: &str) -> &str {
    clean(clean(text).trim_matches(['"', '\'', '“', '”', '‘', '’', '`']))
}

fn word<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    bare(text).parse().map_err(|error: T::Err| error.to_string())
}

/// Also with `0x` before it, or in groups.
pub(crate) fn id<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    let digits = bare(text).to_ascii_lowercase().replace(|c: char| c.is_whitespace() || c == ':', "");
    let digits = digits.strip_prefix("0x").unwrap_or(&digits);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return word(text);
    }
    match digits.len() {
        HASH_DIGITS => word(digits),
        count => Err(format!(
            "it has {count} hex digits, not {HASH_DIGITS}. A table shows only the first; --json gives them all"
        )),
    }
}

/// A shell leaves the `~` in `--home=~/ledger` as it is.
fn path(text: &str) -> Result<PathBuf, &'static str> {
    match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => {
            Ok(std::env::home_dir().ok_or("this user has no home folder")?.join(rest.trim_start_matches('/')))
        }
        None if text.is_empty() => Err("a path cannot be empty"),
        None => Ok(text.into()),
    }
}

/// `command`, in which every argument of these types is read so.
pub(crate) fn lenient(command: clap::Command) -> clap::Command {
    let parsers = [
        ValueParser::new(path),
        ValueParser::new(id::<TxId>),
        ValueParser::new(id::<DepositId>),
        ValueParser::new(id::<Hash>),
        ValueParser::new(id::<Fingerprint>),
        ValueParser::new(id::<Currency>),
        ValueParser::new(id::<AssetId>),
        ValueParser::new(word::<Label>),
        ValueParser::new(word::<Url>),
        ValueParser::new(word::<tamandua_node::Pin>),
        ValueParser::new(word::<tamandua_client::Cursor>),
    ];
    let replace = |argument: clap::Arg| {
        let kind = argument.get_value_parser().type_id();
        match parsers.iter().find(|parser| parser.type_id() == kind) {
            Some(parser) => argument.value_parser(parser.clone()),
            None => argument,
        }
    };
    command.mut_args(replace).mut_subcommands(lenient)
}
