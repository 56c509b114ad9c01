//! What a model without `std` misses most: `use crate::kit::prelude::*`.

#![allow(unsafe_code)]

pub use alloc::borrow::ToOwned;
pub use alloc::boxed::Box;
pub use alloc::string::{String, ToString};
pub use alloc::vec::Vec;
pub use alloc::{format, vec};

/// Declares each method, and the function of C's maths library that it calls.
macro_rules! float_methods {
    ($($method:ident($($other:ident)?) = $function:ident),+) => {
        // SAFETY: these are the C library's signatures, and they are sound for any argument.
        #[cfg_attr(unix, link(name = "m"))]
        unsafe extern "C" {
            $(safe fn $function(x: f64 $(, $other: f64)?) -> f64;)+
        }

        /// The methods of `f64` that `core` lacks, with the results that `std` gives.
        pub trait Float {
            $(fn $method(self $(, $other: f64)?) -> f64;)+
        }

        impl Float for f64 {
            $(#[inline]
            fn $method(self $(, $other: f64)?) -> f64 {
                $function(self $(, $other)?)
            })+
        }
    };
}

float_methods! {
    floor() = floor, ceil() = ceil, round() = round,
    sqrt() = sqrt, exp() = exp, ln() = log, powf(exponent) = pow, hypot(other) = hypot,
    sin() = sin, cos() = cos, tan() = tan,
    asin() = asin, acos() = acos, atan() = atan, atan2(other) = atan2
}
