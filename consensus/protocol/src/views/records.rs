//! The kinds of record, and where each lies among the keys.

use std::{fmt::Display, str::FromStr};

use serde_json::{Value, json};
use tamandua_dictionary::{Key, Value as Stored};
use tamandua_ledger::modules::{asset, bank, directory, escrow, kv, log, telemetry, validators, vault};

use super::fields;

/// One kind of record, such as `logs`.
pub struct Kind {
    name: &'static str,
    /// The start of its keys.
    prefix: &'static [u8],
    fields: fn(&Key, &Stored) -> Option<Value>,
}

static KINDS: &[Kind] = &[
    Kind { name: "accounts", prefix: &[bank::PREFIX], fields: fields::account },
    Kind { name: "values", prefix: &[kv::PREFIX], fields: fields::value },
    Kind { name: "ballots", prefix: &[validators::PREFIX], fields: fields::ballot },
    Kind { name: "logs", prefix: &[log::PREFIX, 0], fields: fields::log },
    Kind { name: "writers", prefix: &[log::PREFIX, 1], fields: fields::writers },
    Kind { name: "directories", prefix: &[directory::PREFIX, 0], fields: fields::directory },
    Kind { name: "tenants", prefix: &[telemetry::PREFIX, 0], fields: fields::tenant },
    Kind { name: "receivers", prefix: &[escrow::PREFIX, 0], fields: fields::receiver },
    Kind { name: "deposits", prefix: &[escrow::PREFIX, 1], fields: fields::deposit },
    Kind { name: "newer-deposits", prefix: &[escrow::PREFIX, 4], fields: fields::deposit },
    Kind { name: "vaults", prefix: &[vault::PREFIX], fields: fields::vault },
    Kind { name: "assets", prefix: &[asset::PREFIX, 0], fields: fields::asset },
    Kind { name: "holdings", prefix: &[asset::PREFIX, 1], fields: fields::holding },
];

/// The ways to narrow a listing, each of which suits some kinds.
pub const FILTERS: [&str; 3] = ["holder", "owner", "receiver"];

fn parse<T: FromStr<Err: Display>>(what: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|error| format!("`{what}` is not valid: {error}"))
}

impl Kind {
    /// The kind with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    /// The key of the record with this address, name or id.
    pub fn key(&self, id: &str) -> Result<Key, String> {
        Ok(match self.name {
            "accounts" => bank::account_key(&parse("id", id)?),
            "logs" => log::tree_key(&parse("id", id)?),
            "writers" => log::settings_key(&parse("id", id)?),
            "directories" => directory::record_key(&parse("id", id)?),
            "tenants" => telemetry::tenant_key(&parse("id", id)?),
            "receivers" => escrow::receiver_key(&parse("id", id)?),
            "deposits" => escrow::deposit_key(parse("id", id)?),
            "newer-deposits" => escrow::of_newer_kinds(&escrow::deposit_key(parse("id", id)?)),
            "vaults" => vault::record_key(&parse("id", id)?),
            "assets" => asset::record_key(&parse("id", id)?),
            other => return Err(format!("{other} have no ids; list them")),
        })
    }

    /// The start of the keys of all its records, or of those that one of the [`FILTERS`] picks.
    pub fn prefix(&self, filters: &[(&str, String)]) -> Result<Key, String> {
        Ok(match (self.name, filters) {
            (_, []) => Key::new(self.prefix).expect("two bytes fit in a key"),
            ("holdings", [("holder", holder)]) => asset::holdings_prefix(&parse("holder", holder)?),
            ("values", [("owner", owner)]) => kv::entry_key(&parse("owner", owner)?, &kv::Name::default()),
            ("deposits", [("owner", owner)]) => escrow::deposits_by(&parse("owner", owner)?),
            ("deposits", [("receiver", name)]) => escrow::deposits_to(&parse("receiver", name)?),
            ("newer-deposits", _) => {
                escrow::of_newer_kinds(&Self::named("deposits").expect("it is listed").prefix(filters)?)
            }
            _ => {
                return Err(
                    "give at most one of: a `holder` of holdings, an `owner` of values or deposits, and a \
                    `receiver` of deposits"
                        .into(),
                );
            }
        })
    }

    /// Whether a key under its prefix is one of its records. The voters' counts come after the last ballot.
    pub fn has(&self, key: &Key) -> bool {
        self.name != "ballots" || validators::BallotId::of_key(key).is_some()
    }

    /// A record's `key` and `value` in hex, and its `fields` if this version can read them.
    pub fn record(&self, key: &Key, value: &Stored) -> Value {
        json!({ "key": hex::encode(&**key), "value": hex::encode(&**value), "fields": (self.fields)(key, value) })
    }
}
