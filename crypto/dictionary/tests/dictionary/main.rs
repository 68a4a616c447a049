//! The dictionary, used as a library.

mod encoding;
mod fixture;
mod forgeries;
mod model;
mod shared;
mod tail;
