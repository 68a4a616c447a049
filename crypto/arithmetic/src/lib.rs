//! Batched arithmetic on BLS12-381's first group and its scalars. It serves `tamandua-primitives`, and may change
//! in any release.
//!
//! Values come and go as arkworks' types, and every [`Backend`] gives exactly arkworks' results. Nothing runs in
//! constant time, so it is for public data only.
//!
//! | floor | has | is written |
//! |---|---|---|
//! | `curve/`, `scalars` | sums of multiples of points, decompression, sums of vectors | once, over a back end |
//! | `kernels/` | the four loops that take the time, and the limbs' bounds | once, over a type of lanes |
//! | `lanes/` | a dozen instructions, and all of the `unsafe` | for each kind of processor |
//!
//! ```
//! use ark_bls12_381::{Fr, G1Affine};
//! use ark_ec::AffineRepr;
//! use tamandua_arithmetic::Backend;
//!
//! let point = G1Affine::generator();
//! assert_eq!(Backend::chosen().msm(&[(point, Fr::from(2)), (point, Fr::from(3))]), point * Fr::from(5));
//! ```

#![doc(hidden)]

/// A loop over limbs or lanes, written out. Only then are they kept in registers, and shifted by constants.
macro_rules! unrolled {
    (for $index:ident in 0..$end:tt $body:block) => {
        const { assert!($end <= 14) };
        unrolled!($index $end $body 0 1 2 3 4 5 6 7 8 9 10 11 12 13)
    };
    ($index:ident $end:tt $body:block $($value:literal)*) => {
        $(if $value < $end {
            let $index: usize = $value;
            $body
        })*
    };
}

mod backend;
mod curve;
mod field;
mod kernels;
mod lanes;
mod scalars;

pub use backend::{Backend, Choice, Unusable};
pub use curve::{Tables, Term, normalize};
pub use field::invert_all;
pub use scalars::{Domain, Quotients};
