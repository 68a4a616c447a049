//! What a tenant's owner chooses.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tamandua_primitives::codec;

use super::counting::REMEMBERED_REQUESTS;
use crate::Address;

const MAX_QUOTA: u32 = 1_000_000;
/// A token's counter then never forgets a request.
const MAX_REUSE: u32 = REMEMBERED_REQUESTS as u32;
const MAX_EPOCH_SECONDS: u32 = 366 * 24 * 3600;
const MAX_FIELDS: usize = 128;
const MAX_NAME_BYTES: usize = 64;
const MAX_ISSUERS: usize = 4;
const MAX_COLLECTORS: usize = 16;
const MAX_URL_BYTES: usize = 200;

/// A tenant's settings. They are a blob, which its [`Tenant`](super::Tenant) names.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize)]
pub struct Settings {
    /// Who may change them, and enrol and revoke clients.
    pub owner: Address,
    /// The most tokens for one client in one epoch. A change holds from the next epoch that opens.
    pub quota: u32,
    /// The most reports for one token. A change holds from the next epoch that opens.
    pub reuse: u32,
    /// The length of an epoch.
    pub epoch_seconds: u32,
    /// For how many epochs a client keeps one pseudonym (DIT §III-C). With 0, reports have none.
    pub pseudonym_epochs: u32,
    /// All that a report may hold.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_FIELDS>")]
    pub fields: Vec<Field>,
    /// Who may open epochs and count issued tokens.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_ISSUERS>")]
    pub issuers: Vec<Site>,
    /// Who may count uses.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_COLLECTORS>")]
    pub collectors: Vec<Site>,
}

/// One field of a report.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize)]
pub struct Field {
    /// Its key in the report.
    #[borsh(deserialize_with = "text::<_, MAX_NAME_BYTES>")]
    pub name: String,
    /// What its values are.
    #[serde(rename = "type")]
    pub kind: FieldType,
}

/// The type of a field's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FieldType {
    /// A string.
    Text,
    /// A signed 64-bit integer.
    Int,
    /// Any number.
    Float,
    /// True or false.
    Bool,
    /// Nothing any more. An app that still sends it is not refused, but the value is not kept.
    Dropped,
}

/// An issuer or a collector.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize)]
pub struct Site {
    /// The account that signs its counts and pays their fees.
    pub account: Address,
    /// Where clients reach it.
    #[borsh(deserialize_with = "text::<_, MAX_URL_BYTES>")]
    pub url: String,
}

/// Why some settings cannot be a tenant's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidSettings {
    #[error("the quota must be from 1 to {MAX_QUOTA} tokens an epoch")]
    Quota,
    #[error("a token's limit must be from 1 to {MAX_REUSE} uses")]
    Reuse,
    #[error("an epoch must last from one second to a year")]
    Epoch,
    #[error("there must be from 1 to {MAX_FIELDS} fields, dropped ones included")]
    Fields,
    #[error(
        "{0:?} cannot name a field: use up to {MAX_NAME_BYTES} letters, digits, '_', '-' or '.', starting with a letter"
    )]
    FieldName(String),
    #[error("the field {0:?} is listed twice")]
    RepeatedField(String),
    #[error("there must be from 1 to {MAX_ISSUERS} issuers and from 1 to {MAX_COLLECTORS} collectors")]
    Sites,
    #[error(
        "{0:?} is not an http:// or https:// address of at most {MAX_URL_BYTES} bytes, with no user or query"
    )]
    Url(String),
}

impl Settings {
    /// The longest encoding, with room to spare.
    pub const MAX_BYTES: usize = 16 << 10;

    /// Makes every check that validators will.
    pub fn check(&self) -> Result<(), InvalidSettings> {
        let within = |value: usize, max: usize, error| (1..=max).contains(&value).then_some(()).ok_or(error);
        within(self.quota as usize, MAX_QUOTA as usize, InvalidSettings::Quota)?;
        within(self.reuse as usize, MAX_REUSE as usize, InvalidSettings::Reuse)?;
        within(self.epoch_seconds as usize, MAX_EPOCH_SECONDS as usize, InvalidSettings::Epoch)?;
        within(self.fields.len(), MAX_FIELDS, InvalidSettings::Fields)?;
        within(self.issuers.len(), MAX_ISSUERS, InvalidSettings::Sites)?;
        within(self.collectors.len(), MAX_COLLECTORS, InvalidSettings::Sites)?;
        let mut names = BTreeSet::new();
        for Field { name, .. } in &self.fields {
            let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic());
            if !starts_well || name.len() > MAX_NAME_BYTES || !is_plain(name, "_-.") {
                return Err(InvalidSettings::FieldName(name.clone()));
            }
            if !names.insert(name) {
                return Err(InvalidSettings::RepeatedField(name.clone()));
            }
        }
        let bad = self.issuers.iter().chain(&self.collectors).find(|site| !is_url(&site.url));
        bad.map_or(Ok(()), |site| Err(InvalidSettings::Url(site.url.clone())))
    }
}

fn is_plain(text: &str, marks: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn is_url(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
    url.len() <= MAX_URL_BYTES
        && !rest.is_empty()
        && !rest.starts_with(['/', ':'])
        && is_plain(rest, "-._~:/[]%")
}

fn text<R: std::io::Read, const MAX: usize>(reader: &mut R) -> std::io::Result<String> {
    String::from_utf8(codec::bounded_bytes::<_, MAX>(reader)?)
        .map_err(|_| codec::invalid("text is not UTF-8"))
}
