//! Eight numbers that are worked on together.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{Level, dispatch};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

/// Runs `work` compiled for the widest vectors that this processor has. That reaches only the
/// code inlined into it, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => work())
}

/// Keeps the compiler from vectorising the enclosing loop a second time, across vectors, which it
/// would do with slow gathers.
#[inline(always)]
fn one_vector_at_a_time() {
    // SAFETY: the assembly is empty.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags))
    };
}

impl Lanes {
    #[inline(always)]
    pub fn splat(value: f64) -> Lanes {
        Lanes([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f64) -> Lanes {
        one_vector_at_a_time();
        let mut lanes = [0.0; LANES];
        #[expect(clippy::needless_range_loop, reason = "this form is the one that vectorises")]
        for lane in 0..LANES {
            lanes[lane] = value(lane);
        }
        Lanes(lanes)
    }

    #[inline(always)]
    pub fn map(self, f: impl Fn(f64) -> f64) -> Lanes {
        Lanes::from_fn(|lane| f(self.0[lane]))
    }

    #[inline(always)]
    pub fn zip(self, other: Lanes, f: impl Fn(f64, f64) -> f64) -> Lanes {
        Lanes::from_fn(|lane| f(self.0[lane], other.0[lane]))
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        one_vector_at_a_time();
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }

    /// The numbers of these vectors, end to end.
    pub fn flatten(vectors: &[Lanes]) -> &[f64] {
        // SAFETY: `Lanes` is `LANES` doubles with no padding.
        unsafe { std::slice::from_raw_parts(vectors.as_ptr().cast(), vectors.len() * LANES) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Lanes;

            #[inline(always)]
            fn $method(self, other: Lanes) -> Lanes {
                self.zip(other, f64::$method)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Lanes {
    type Output = Lanes;

    #[inline(always)]
    fn neg(self) -> Lanes {
        self.map(f64::neg)
    }
}
