//! Payment links: `tamandua:ADDRESS?amount=…&asset=…&reference=…`, with the query as a web form encodes it.

use std::{fmt, str::FromStr};

use tamandua_error::{Code, Coded};
use tamandua_ledger::modules::asset::InvalidAssetId;
use tamandua_ledger::{Currency, InvalidAddress, InvalidUnits, Payee, Reference, ReferenceTooLong};

use crate::Order;

const SCHEME: &str = "tamandua:";
const FIELDS: [&str; 3] = ["amount", "asset", "reference"];

/// What a payee asks for. Whatever it leaves out is the payer's to choose. It is not signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaymentLink {
    payee: Payee,
    /// There is one wherever there are units.
    currency: Option<Currency>,
    units: Option<u64>,
    reference: Reference,
}

/// Why some parts do not make a payment or a link.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidPayment {
    #[error("a payment link starts with `{SCHEME}`")]
    Scheme,
    #[error(
        "a payment link has `amount`, `asset` and `reference`, each at most once, and no `{0:.40}` besides"
    )]
    Field(String),
    #[error("the payment link's text is not UTF-8")]
    Encoding,
    #[error("the payment link asks for another {0}; give the same, or pay its address")]
    Conflict(&'static str),
    #[error("give an amount")]
    NoAmount,
    #[error("an amount is above zero")]
    Zero,
    #[error(transparent)]
    Address(#[from] InvalidAddress),
    #[error(transparent)]
    Amount(#[from] InvalidUnits),
    #[error(transparent)]
    Asset(#[from] InvalidAssetId),
    #[error(transparent)]
    Reference(#[from] ReferenceTooLong),
}

impl Coded for InvalidPayment {
    fn error_code(&self) -> Code {
        Code::BAD_INPUT
    }
}

impl From<Payee> for PaymentLink {
    fn from(payee: Payee) -> Self {
        Self { payee, currency: None, units: None, reference: Reference::default() }
    }
}

impl PaymentLink {
    /// Whether `text` is meant as one.
    pub fn is_link(text: &str) -> bool {
        text.get(..SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCHEME))
    }

    /// Whom it pays.
    pub fn payee(&self) -> Payee {
        self.payee
    }

    /// The same with more filled in, each as people write it. What it has already may only be repeated.
    pub fn with(
        self,
        amount: Option<&str>,
        asset: Option<&str>,
        reference: Option<&str>,
    ) -> Result<Self, InvalidPayment> {
        // An amount with no asset is in TAM, or a payee's link could choose what it is paid in.
        let given = asset.map(str::parse).transpose()?.or(amount.map(|_| Currency::Tam));
        let currency = agree("asset", self.currency, given)?;
        let units = amount.map(|amount| currency.unwrap_or_default().parse(amount)).transpose()?;
        let units = agree("amount", self.units, units)?;
        let [own, given] = [self.reference, reference.unwrap_or_default().parse()?]
            .map(|reference| reference.text().map(|_| reference));
        let reference = agree("reference", own, given)?.unwrap_or_default();
        if units == Some(0) {
            return Err(InvalidPayment::Zero);
        }
        Ok(Self { currency, units, reference, ..self })
    }

    /// The payment that it asks for.
    pub fn order(&self) -> Result<Order, InvalidPayment> {
        let units = self.units.ok_or(InvalidPayment::NoAmount)?;
        Ok(Order::new(self.payee, self.currency.unwrap_or_default(), units).with_reference(self.reference))
    }

    /// A payment of all that the payer has, unless it asks for an amount.
    pub fn order_of_all(&self) -> Result<Order, InvalidPayment> {
        self.units.map_or(Ok(()), |_| Err(InvalidPayment::Conflict("amount")))?;
        Ok(Order { units: None, ..Self { units: Some(1), ..*self }.order()? })
    }
}

fn agree<T: PartialEq>(
    what: &'static str,
    own: Option<T>,
    given: Option<T>,
) -> Result<Option<T>, InvalidPayment> {
    match (own, given) {
        (Some(own), Some(given)) if own != given => Err(InvalidPayment::Conflict(what)),
        (own, given) => Ok(own.or(given)),
    }
}

impl FromStr for PaymentLink {
    type Err = InvalidPayment;

    fn from_str(text: &str) -> Result<Self, InvalidPayment> {
        let rest = Self::is_link(text).then(|| &text[SCHEME.len()..]).ok_or(InvalidPayment::Scheme)?;
        let (payee, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut values = [None, None, None];
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(InvalidPayment::Encoding);
            }
            // A mistyped `asset` must not become a payment in TAM.
            let place = FIELDS.iter().position(|field| *field == name);
            if place.is_none_or(|place| values[place].replace(value).is_some()) {
                return Err(InvalidPayment::Field(name.into()));
            }
        }
        let [amount, asset, reference] = values.each_ref().map(Option::as_deref);
        Self::from(payee.parse::<Payee>()?).with(amount, asset, reference)
    }
}

impl fmt::Display for PaymentLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = self.currency.zip(self.units).map(|(currency, units)| currency.format(units));
        let asset = self.currency.filter(|currency| currency.asset().is_some() || self.units.is_none());
        let values = [amount, asset.map(|asset| asset.to_string()), self.reference.text().map(String::from)];
        let pairs = FIELDS.into_iter().zip(values).filter_map(|(field, value)| Some((field, value?)));
        // Some readers take a plus for itself, and all take this for a space.
        let query =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().replace('+', "%20");
        write!(f, "{SCHEME}{}{}{query}", self.payee, if query.is_empty() { "" } else { "?" })
    }
}
