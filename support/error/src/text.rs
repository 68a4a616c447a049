//! Text from a server, on its way into a message.

const MAX_TEXT_CHARS: usize = 500;

/// A stranger's text, made short and unable to steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
