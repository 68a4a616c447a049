//! A last question to a person. Scripts, which have no terminal, are not asked.

use std::io::{self, BufRead, IsTerminal, Read};

use crate::failure::{Exit, Failure, Result};
use crate::output;

const MAX_ANSWER_BYTES: u64 = 256;

pub(crate) fn confirm(question: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Ok(());
    }
    output::note(&format!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().lock().take(MAX_ANSWER_BYTES).read_line(&mut answer)?;
    match answer.trim().to_ascii_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::new(Exit::Refused, "cancelled", "cancelled")),
    }
}
