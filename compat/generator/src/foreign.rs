//! Public paths to other people's items. Rustdoc gives only where they are defined, which is often private.

/// A wrong guess does not compile, so it cannot hide a break.
pub fn path(definition: &[String]) -> String {
    let segments: Vec<&str> = definition.iter().map(String::as_str).collect();
    match segments[..] {
        ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
        ["serde_core", module, .., name] => format!("serde::{module}::{name}"),
        ["borsh", module @ ("de" | "ser"), name] => format!("borsh::{module}::{name}"),
        [krate, .., name] => format!("{krate}::{name}"),
        _ => segments.join("::"),
    }
}
