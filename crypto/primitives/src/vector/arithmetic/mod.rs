//! Bulk arithmetic on G1 and its scalars. None of it runs in constant time, so it is for public data only.

mod affine;
mod bins;
mod digits;
mod fft;
mod field;
mod msm;
mod pairing;
mod tables;
mod wide;

pub(super) use affine::normalize;
pub(super) use fft::inverse_fft;
pub(super) use field::{invert_all, sub};
pub(super) use msm::msm;
pub(super) use pairing::{Prepared, pairings_agree, pairings_cancel};
pub(super) use tables::{Tables, Term};
pub(super) use wide::{Weight, WideSum, combine};
