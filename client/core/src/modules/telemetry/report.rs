//! What a report may hold. Client and collector apply the same rules.

use serde_json::{Map, Value};
use tamandua_ledger::modules::telemetry::{Field, FieldType};

/// The longest report, as JSON.
pub const MAX_REPORT_BYTES: usize = 4096;

/// Why a report is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidReport {
    #[error("a report has at most {MAX_REPORT_BYTES} bytes of JSON, not {0}")]
    TooLarge(usize),
    #[error("a report is a JSON object")]
    NotAnObject,
    #[error("the tenant has no field {:?}", .0.chars().take(80).collect::<String>())]
    UnknownField(String),
    #[error("the field {name:?} takes {expected}")]
    WrongType { name: String, expected: &'static str },
}

impl InvalidReport {
    /// The word for it in a collector's refusal.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TooLarge(_) => "report_too_large",
            Self::NotAnObject => "malformed_report",
            Self::UnknownField(_) => "unknown_field",
            Self::WrongType { .. } => "wrong_type",
        }
    }
}

/// A JSON object within the size limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report(Map<String, Value>);

impl Report {
    /// Reads a report, whatever its fields.
    pub fn parse(text: &str) -> Result<Self, InvalidReport> {
        if text.len() > MAX_REPORT_BYTES {
            return Err(InvalidReport::TooLarge(text.len()));
        }
        serde_json::from_str(text).map(Self).map_err(|_| InvalidReport::NotAnObject)
    }

    /// The report without its nulls and dropped fields, if all the rest are among `fields` and of their types.
    pub fn allowed(self, fields: &[Field]) -> Result<Self, InvalidReport> {
        let mut kept = Map::new();
        for (name, mut value) in self.0 {
            let Some(field) = fields.iter().find(|field| field.name == name) else {
                return Err(InvalidReport::UnknownField(name));
            };
            let (fits, expected) = match field.kind {
                _ if value.is_null() => continue,
                FieldType::Dropped => continue,
                FieldType::Text => (value.is_string(), "text"),
                FieldType::Int => {
                    value = whole(&value).map_or(value, Value::from);
                    (
                        value.is_i64(),
                        "a whole number within 64 bits, or up to 2^53 if it is written with a point",
                    )
                }
                FieldType::Float => (value.is_number(), "a number"),
                FieldType::Bool => (value.is_boolean(), "true or false"),
                _ => (false, "a type that this version does not know"),
            };
            if !fits {
                return Err(InvalidReport::WrongType { name, expected });
            }
            kept.insert(name, value);
        }
        Ok(Self(kept))
    }

    /// Compact JSON in order of name, so that an app's own spacing and order do not mark its reports.
    pub fn to_text(&self) -> String {
        let sorted: std::collections::BTreeMap<_, _> = self.0.iter().collect();
        serde_json::to_string(&sorted).expect("it came from JSON")
    }
}

/// `412.0` as 412. Above 2⁵³ a float may have been rounded.
fn whole(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() <= (1u64 << 53) as f64).then_some(float as i64)
}
