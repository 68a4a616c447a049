//! The file of `kv apply`: a JSON list of operations.

use std::path::Path;

use serde::Deserialize;
use tamandua_dictionary::Value;
use tamandua_ledger::Address;
use tamandua_ledger::modules::kv::{Action, Condition, Name};
use tamandua_os::files;

use crate::failure::{Failure, Result};

/// Room for the largest transaction with every byte escaped.
const MAX_FILE_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
enum Operation {
    Get { key: String },
    Put { key: String, value: String },
    Delete { key: String },
    Assert { key: String, owner: Option<String>, equals: Option<String>, present: Option<bool> },
}

pub(crate) fn name(key: &str) -> Result<Name, Failure> {
    Name::new(key.as_bytes()).map_err(Failure::usage)
}

pub(crate) fn value(value: &str) -> Result<Value, Failure> {
    Value::new(value.as_bytes()).map_err(Failure::usage)
}

/// The file's actions. An assertion with no owner is about `signer`, and `who` resolves the others.
pub fn read(path: &Path, signer: Address, who: impl Fn(&str) -> Result<Address>) -> Result<Vec<Action>> {
    let invalid = |reason: String| Failure::usage(format!("{}: {reason}", path.display()));
    let example = r#"expected a list such as [{"op": "put", "key": "a", "value": "b"}]"#;
    let operations: Vec<Operation> = serde_json::from_str(&files::read_text(path, MAX_FILE_BYTES)?)
        .map_err(|error| invalid(format!("{error}; {example}")))?;
    let action = |operation| -> Result<Action> {
        Ok(match operation {
            Operation::Get { key } => Action::Get(name(&key)?),
            Operation::Put { key, value: text } => Action::Put(name(&key)?, value(&text)?),
            Operation::Delete { key } => Action::Delete(name(&key)?),
            Operation::Assert { key, owner, equals, present } => {
                let condition = match (equals, present) {
                    (Some(text), None) => Condition::Equals(value(&text)?),
                    (None, Some(true)) => Condition::Present,
                    (None, Some(false)) => Condition::Absent,
                    _ => return Err(Failure::usage("an assertion has either `equals` or `present`")),
                };
                Action::Assert(owner.map_or(Ok(signer), |owner| who(&owner))?, name(&key)?, condition)
            }
        })
    };
    let numbered = operations.into_iter().zip(1..);
    numbered
        .map(|(operation, number)| action(operation).map_err(|e| invalid(format!("operation {number}: {e}"))))
        .collect()
}
