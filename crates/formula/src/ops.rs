//! The one table of operations: name, value and slopes.
//!
//! Slopes are written in the formula language itself. Their operands are `a`, `b` and `c`, and
//! `y` is the operation's own result. Each is chosen to keep its tails: the slope of `tanh` is
//! not `1 - y^2`, which rounds to zero too soon. Where that reads badly, the form after `or` is
//! the one that is printed.

use std::sync::OnceLock;

use crate::graph::{Graph, Id};
use crate::special::{chain, max, min, polygamma, power, sigmoid, sign, softplus, tamed};

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal |$($arg:ident),+| $value:expr, [$($slope:literal),+] $(or $book:expr)?;)+) => {
        /// An operation on one, two or three numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Op { $($(#[$doc])* $op),+ }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),+];

            /// The function's name, or the operator's sign.
            pub fn name(self) -> &'static str {
                match self { $(Op::$op => $name),+ }
            }

            /// The slope with respect to each operand, as text.
            #[inline]
            pub fn slope_texts(self) -> &'static [&'static str] {
                match self { $(Op::$op => &[$($slope),+]),+ }
            }

            fn textbook_texts(self) -> &'static [&'static str] {
                match self { $(Op::$op => { [$(&$book[..],)? self.slope_texts()][0] }),+ }
            }

            /// The value. Operands that the operation does not take are ignored.
            #[inline(always)]
            pub fn value(self, operands: [f64; 3]) -> f64 {
                match self { $(Op::$op => { let [$($arg,)+ ..] = operands; $value })+ }
            }
        }
    };
}

ops! {
    Neg "-" |a| -a, ["-1"];
    Add "+" |a, b| a + b, ["1", "1"];
    Sub "-" |a, b| a - b, ["1", "-1"];
    Mul "*" |a, b| a * b, ["b", "a"];
    /// A product in a derivative. A zero factor wins even over NaN, so an untaken branch or an
    /// overflow that the value survives never spoils a slope.
    Chain "*" |a, b| chain(a, b), ["b", "a"];
    /// A product with a logarithm, so that `x*log(x)` is 0 at 0.
    Tamed "*" |a, b| tamed(a, b), ["b", "a"];
    Div "/" |a, b| a / b, ["1/b", "-y/b"];
    Pow "^" |a, b| power(a, b), ["b*a^(b - 1)", "y*log(a)"];
    Less "<" |a, b| f64::from(a < b), ["0", "0"];
    LessEqual "<=" |a, b| f64::from(a <= b), ["0", "0"];
    Equal "==" |a, b| f64::from(a == b), ["0", "0"];
    /// The first operand is always a comparison.
    If "if" |a, b, c| if a != 0.0 { b } else { c }, ["0", "a", "1 - a"];
    Exp "exp" |a| a.exp(), ["y"];
    Expm1 "expm1" |a| a.exp_m1(), ["exp(a)"];
    Log "log" |a| a.ln(), ["1/a"];
    Log2 "log2" |a| a.log2(), ["1/(a*log(2))"];
    Log10 "log10" |a| a.log10(), ["1/(a*log(10))"];
    Log1p "log1p" |a| a.ln_1p(), ["1/(1 + a)"];
    Sqrt "sqrt" |a| a.sqrt(), ["0.5/y"];
    Cbrt "cbrt" |a| a.cbrt(), ["1/(3y^2)"];
    Sin "sin" |a| a.sin(), ["cos(a)"];
    Cos "cos" |a| a.cos(), ["-sin(a)"];
    Tan "tan" |a| a.tan(), ["1 + y^2"] or ["1/cos(a)^2"];
    Asin "asin" |a| a.asin(), ["1/sqrt((1 - a)*(1 + a))"] or ["1/sqrt(1 - a^2)"];
    Acos "acos" |a| a.acos(), ["-1/sqrt((1 - a)*(1 + a))"] or ["-1/sqrt(1 - a^2)"];
    Atan "atan" |a| a.atan(), ["1/(1 + a^2)"];
    Atan2 "atan2" |a, b| a.atan2(b), ["b/hypot(a, b)/hypot(a, b)", "-a/hypot(a, b)/hypot(a, b)"]
        or ["b/(b^2 + a^2)", "-a/(b^2 + a^2)"];
    Sinh "sinh" |a| a.sinh(), ["cosh(a)"];
    Cosh "cosh" |a| a.cosh(), ["sinh(a)"];
    Tanh "tanh" |a| a.tanh(), ["(1/cosh(a))^2"];
    Asinh "asinh" |a| pxfm::f_asinh(a), ["1/hypot(a, 1)"] or ["1/sqrt(a^2 + 1)"];
    Acosh "acosh" |a| pxfm::f_acosh(a), ["1/(sqrt(a - 1)*sqrt(a + 1))"] or ["1/sqrt(a^2 - 1)"];
    Atanh "atanh" |a| pxfm::f_atanh(a), ["1/((1 - a)*(1 + a))"] or ["1/(1 - a^2)"];
    Erf "erf" |a| pxfm::f_erf(a), ["2/sqrt(pi)*exp(-a^2)"];
    Erfc "erfc" |a| pxfm::f_erfc(a), ["-2/sqrt(pi)*exp(-a^2)"];
    Gamma "gamma" |a| pxfm::f_tgamma(a), ["y*digamma(a)"];
    Lgamma "lgamma" |a| pxfm::f_lgamma(a), ["digamma(a)"];
    Digamma "digamma" |a| pxfm::f_digamma(a), ["polygamma(1, a)"];
    Polygamma "polygamma" |a, b| polygamma(a, b), ["0", "polygamma(a + 1, b)"];
    Abs "abs" |a| a.abs(), ["sign(a)"];
    Sign "sign" |a| sign(a), ["0"];
    Floor "floor" |a| a.floor(), ["0"];
    Min "min" |a, b| min(a, b), ["if(a < b, 1, 0)", "if(a < b, 0, 1)"];
    Max "max" |a, b| max(a, b), ["if(a > b, 1, 0)", "if(a > b, 0, 1)"];
    Hypot "hypot" |a, b| a.hypot(b), ["a*(1/y)", "b*(1/y)"];
    Relu "relu" |a| max(a, 0.0), ["if(a > 0, 1, 0)"];
    Sigmoid "sigmoid" |a| sigmoid(a), ["y*sigmoid(-a)"] or ["y*(1 - y)"];
    Softplus "softplus" |a| softplus(a), ["sigmoid(a)"];
}

/// A slope from the table, as written. `Variable(0)` to `Variable(2)` are the operands and
/// `Variable(3)` is the result. Every node is used, and the root is the last.
pub struct Slope {
    pub graph: Graph,
    pub root: Id,
}

impl Op {
    #[inline]
    pub fn arity(self) -> usize {
        self.slope_texts().len()
    }

    /// Whether it is written `name(...)`.
    pub fn is_function(self) -> bool {
        self.name().starts_with(char::is_alphabetic)
    }

    /// Whether its value can jump, so that the last bit of an operand matters.
    pub fn jumps(self) -> bool {
        matches!(self, Op::Less | Op::LessEqual | Op::Equal | Op::Sign | Op::Floor)
    }

    /// The function that users call by this name.
    pub fn named(name: &str) -> Option<Op> {
        let name = if name == "ln" { "log" } else { name };
        Op::ALL.iter().copied().find(|op| op.name() == name && op.is_function())
    }

    /// The slope with respect to one operand, parsed on first use.
    pub fn slope(self, operand: usize) -> &'static Slope {
        static SLOPES: Parsed = [const { [const { OnceLock::new() }; 3] }; _];
        SLOPES[self as usize][operand].get_or_init(|| slope(self.slope_texts()[operand]))
    }

    /// The same slope, as a textbook writes it.
    pub fn textbook_slope(self, operand: usize) -> &'static Slope {
        static SLOPES: Parsed = [const { [const { OnceLock::new() }; 3] }; _];
        SLOPES[self as usize][operand].get_or_init(|| slope(self.textbook_texts()[operand]))
    }
}

type Parsed = [[OnceLock<Slope>; 3]; Op::ALL.len()];

fn slope(text: &str) -> Slope {
    crate::bind::slope(text, ["a", "b", "c", "y"])
}
