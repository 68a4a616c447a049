//! `node.toml` with a comment on every setting.

use serde_json::Value;

use super::NodeFile;
use crate::failure::{Failure, Result};

const TEMPLATE: &str = include_str!("template.toml");

/// The template with the values of `file`. What `file` leaves unset stays as an example, commented out.
pub(super) fn render(file: &NodeFile) -> Result<String> {
    let values = serde_json::to_value(file).map_err(Failure::failed)?;
    let template = match TEMPLATE.split_once("\n[archive]") {
        Some((common, _)) if file.archive.is_none() => common,
        _ => TEMPLATE,
    };
    let (mut table, mut text) = (&values, String::new());
    for line in template.lines() {
        let header = line.strip_prefix('[').and_then(|line| line.strip_suffix(']'));
        let key = line.split_once(" = ").map(|(key, _)| key).filter(|_| !line.starts_with('#'));
        if let Some(header) = header {
            table = header.split('.').fold(&values, |table, name| &table[name]);
        }
        text += &match (header, key.map(|key| (key, &table[key]))) {
            (Some(_), _) if table.is_null() => format!("# {line}\n"),
            (_, Some((_, Value::Null))) => format!("# {line}\n"),
            // Text, numbers, booleans and lists of them are spelled alike in JSON and TOML.
            (_, Some((key, value))) => format!("{key} = {value}\n"),
            _ => format!("{line}\n"),
        };
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use tamandua_node::{Config, Home};

    use super::*;

    fn read_back(text: &str) -> NodeFile {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path());
        std::fs::write(home.config(), text).unwrap();
        NodeFile::read(&home).unwrap()
    }

    fn settings(table: &Value) -> usize {
        table.as_object().map_or(1, |table| table.values().map(settings).sum())
    }

    #[test]
    fn every_setting_is_in_the_template() {
        // Unknown and repeated keys are refused, so equal counts mean that none is missing.
        let hex = "ab".repeat(32);
        let file = read_back(&TEMPLATE.replace("HEIGHT:HASH", &format!("7:{hex}")).replace("KEY", &hex));
        let written = TEMPLATE.lines().filter(|line| !line.starts_with('#') && line.contains(" = ")).count();
        assert_eq!(settings(&serde_json::to_value(&file).unwrap()), written);
        assert_eq!(read_back(&render(&file).unwrap()), file);
    }

    #[test]
    fn unset_settings_and_odd_text_read_back_as_they_were() {
        let mut config = Config::default();
        config.name = r#"org "a" \ = #"#.into();
        let file = NodeFile::new(config, None);
        assert_eq!(read_back(&render(&file).unwrap()), file);
    }
}
