//! Dates as people type them. Only ISO's order is taken, since 01/02/2026 can be read two ways.

use std::time::UNIX_EPOCH;

use anyhow::{Result, anyhow};

/// Milliseconds since 1970 of a day, or of a day and a time, in UTC.
pub fn parse_ms(text: &str) -> Result<u64> {
    let bare = text.trim().trim_end_matches('Z');
    let rest = match bare.len() {
        10 => "T00:00:00",
        16 => ":00",
        _ => "",
    };
    let time = humantime::parse_rfc3339_weak(&format!("{bare}{rest}")).ok().filter(|_| bare.is_ascii());
    let since = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since
        .map(|since| since.as_millis() as u64)
        .ok_or_else(|| anyhow!("write a time in UTC, as 2026-03-31 or 2026-03-31T14:30"))
}

/// The same for the end of a period, which takes in the whole of a day that has no time.
pub(crate) fn parse_end_ms(text: &str) -> Result<u64> {
    let is_day = text.trim().trim_end_matches('Z').len() == 10;
    Ok(parse_ms(text)? + if is_day { 86_400_000 } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iso_dates_are_read_and_others_refused() {
        for text in ["1970-01-02", "1970-01-02T00:00", "1970-01-02 00:00:00", "1970-01-02T00:00:00Z"] {
            assert_eq!(parse_ms(text).unwrap(), 86_400_000, "{text}");
        }
        for text in ["01/02/2026", "2026-02-30", "1969-12-31", "", "2026-03-31T14:30:00+02:00"] {
            assert!(parse_ms(text).is_err(), "{text}");
        }
    }
}
