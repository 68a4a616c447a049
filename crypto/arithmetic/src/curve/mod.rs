//! Work on many points of G1. Nearly all of it comes down to batches of affine additions.

mod affine;
mod bins;
mod compressed;
mod digits;
mod fft;
mod msm;
mod tables;

pub use affine::normalize;
pub use tables::{Tables, Term};
