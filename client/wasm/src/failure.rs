//! An error, as JavaScript gets it.

use std::fmt::Display;

use serde_json::json;
use tamandua_error::{Code, Coded};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) struct Failure {
    code: &'static str,
    message: String,
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(Code::BAD_INPUT.word, message)
    }

    pub(crate) fn no_method(name: &str) -> Self {
        Self::input(format!("there is no method `{name}`"))
    }

    pub(crate) fn to_json(&self) -> String {
        json!({ "code": self.code, "message": self.message }).to_string()
    }
}

impl<E: Coded> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error.error_code().word, error)
    }
}
