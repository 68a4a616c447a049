//! The crate's behaviour, through its public interface.

mod codec;
mod eip4844;
mod elements;
mod history;
mod kzg;
mod libert_yung;
mod merkle;
mod rfc6962;
mod schemes;
mod signature;
mod support;
