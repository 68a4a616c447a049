//! A call's arguments.

use std::{fmt::Display, str::FromStr};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tamandua_client_core::{Order, PaymentLink};
use tamandua_ledger::Payee;
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

use crate::{Failure, Result};

pub(crate) struct Args {
    named: Value,
    pub(crate) secret: Zeroizing<Vec<u8>>,
}

fn wrong(name: &str, reason: impl Display) -> Failure {
    Failure::input(format!("`{name}` is not valid: {reason}"))
}

fn given<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| wrong(name, "it is missing"))
}

impl Args {
    pub(crate) fn new(json: &str, secret: Vec<u8>) -> Result<Self> {
        Ok(Self { secret: secret.into(), named: serde_json::from_str(json).map_err(Failure::input)? })
    }

    pub(crate) fn raw(&self, name: &str) -> &Value {
        &self.named[name]
    }

    /// A number is refused, so that no amount has ever been a float.
    pub(crate) fn text(&self, name: &str) -> Result<Option<&str>> {
        match self.raw(name) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text)),
            _ => Err(wrong(name, "it must be a string")),
        }
    }

    pub(crate) fn required_text(&self, name: &str) -> Result<&str> {
        given(name, self.text(name)?)
    }

    pub(crate) fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)?.map(|text| text.trim().parse().map_err(|error| wrong(name, error))).transpose()
    }

    pub(crate) fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        given(name, self.optional(name)?)
    }

    pub(crate) fn list<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>> {
        let texts: Option<Vec<String>> = self.typed(name)?;
        texts.iter().flatten().map(|text| text.trim().parse().map_err(|error| wrong(name, error))).collect()
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<u64>> {
        let value = Some(self.raw(name)).filter(|value| !value.is_null());
        value
            .map(|value| value.as_u64().ok_or_else(|| wrong(name, "it must be a whole number from 0")))
            .transpose()
    }

    #[cfg(feature = "modules")]
    pub(crate) fn required_number(&self, name: &str) -> Result<u64> {
        given(name, self.number(name)?)
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        *self.raw(name) == true
    }

    #[cfg(feature = "modules")]
    pub(crate) fn bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.text(name)?.map(|text| hex::decode(text).map_err(|error| wrong(name, error))).transpose()
    }

    /// By way of text, so that each type has one reader in the module and not two.
    pub(crate) fn typed<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(&self.raw(name).to_string()).map_err(|error| wrong(name, error))
    }

    /// The key at this place among the seeds.
    pub(crate) fn key(&self, place: usize) -> Option<SigningKey> {
        self.secret.as_chunks().0.get(place).map(SigningKey::from_seed)
    }

    pub(crate) fn signer(&self) -> Result<SigningKey> {
        given("key", self.key(0))
    }

    /// `to`, which is an address or a link, with any `amount`, `asset` and `reference`.
    pub(crate) fn link(&self) -> Result<PaymentLink> {
        let link = match PaymentLink::is_link(self.required_text("to")?.trim()) {
            true => self.required("to")?,
            false => PaymentLink::from(self.required::<Payee>("to")?),
        };
        let [amount, asset] = ["amount", "asset"].map(|name| self.text(name).map(|text| text.map(str::trim)));
        Ok(link.with(amount?, asset?, self.text("reference")?)?)
    }

    pub(crate) fn order(&self) -> Result<Order> {
        Ok(if self.is("all") { self.link()?.order_of_all() } else { self.link()?.order() }?)
    }
}
