//! How a command ends when it does not end with 0.
//!
//! `?` takes any error that is [`Coded`]. Any other must be given a code where it arises.

use std::{fmt, process::ExitCode};

use serde_json::{Value, json};
pub(crate) use tamandua_error::Exit;
use tamandua_error::{Code, Coded};

use crate::output;

/// At each end of a line of a message.
const KEPT_CHARS: usize = 500;

/// What a command or a reader gives.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Returns a failure unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $failure:expr $(,)?) => {
        if !$holds {
            return Err($failure);
        }
    };
}
pub(crate) use ensure;

/// An exit code, a word for scripts, and a message.
#[derive(Debug)]
pub struct Failure {
    code: Code,
    message: String,
    /// What the command has to report all the same.
    fields: Value,
    /// The same for people.
    text: String,
}

impl Failure {
    pub(crate) fn new(exit: Exit, word: &'static str, message: impl fmt::Display) -> Self {
        Self::coded(exit.code(word), message)
    }

    pub(crate) fn coded(code: Code, message: impl fmt::Display) -> Self {
        Self { code, message: shortened(&message.to_string()), fields: json!({}), text: String::new() }
    }

    /// The user's input cannot be used.
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::coded(Code::BAD_INPUT, message)
    }

    /// This computer, or its data, is at fault.
    pub(crate) fn failed(message: impl fmt::Display) -> Self {
        Self::coded(Code::FAILED, message)
    }

    /// `error`, with a line of advice below it.
    pub(crate) fn advised(error: &impl Coded, advice: impl fmt::Display) -> Self {
        Self::coded(error.error_code(), format!("{error}\n{advice}"))
    }

    pub(crate) fn code(&self) -> Code {
        self.code
    }

    pub(crate) fn with_fields(self, fields: Value) -> Self {
        Self { fields, ..self }
    }

    pub(crate) fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    pub(crate) fn report(mut self, json: bool) -> ExitCode {
        let Code { exit, word } = self.code;
        if !json {
            output::text(&self.text).ok();
        }
        if exit == Exit::Unknown {
            output::note(&self.message);
        } else {
            output::note(&format!("error: {}", self.message));
            self.fields["error"] = json!({ "code": word, "message": self.message });
        }
        if json {
            output::json(&self.fields).ok();
        }
        ExitCode::from(exit as u8)
    }
}

/// `message` without the middle of any line that quotes a long input. The cause and the place are at the ends.
fn shortened(message: &str) -> String {
    let shorten = |line: &str| {
        let head = line.char_indices().nth(KEPT_CHARS).map(|(place, _)| place);
        let tail = line.char_indices().nth_back(KEPT_CHARS).map(|(place, _)| place);
        match head.zip(tail) {
            Some((head, tail)) if head < tail => format!("{}…{}", &line[..head], &line[tail..]),
            _ => line.into(),
        }
    };
    message.split('\n').map(shorten).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl<E: Coded> From<E> for Failure {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::coded(error.error_code(), Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    }
}

/// For the system's errors, which do not say what was being done.
pub(crate) trait OrFail<T> {
    /// Fails with `what` before the cause.
    fn or_fail(self, what: impl fmt::Display) -> Result<T>;
}

impl<T, E: fmt::Display> OrFail<T> for Result<T, E> {
    fn or_fail(self, what: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| Failure::failed(format!("{what}: {cause}")))
    }
}
