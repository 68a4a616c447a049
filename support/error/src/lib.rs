//! What all errors share. It does no I/O, so that a crate with none can still name a file or a call that failed.

mod code;
mod file;
mod http;
mod text;

pub use self::code::{Code, Coded, Exit};
pub use self::{file::FileError, http::HttpError, text::printable};
