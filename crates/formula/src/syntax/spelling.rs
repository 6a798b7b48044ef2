//! Notices names that are nearly something else.

use crate::ops::Op;

/// What other languages and books call things that the formula language spells otherwise.
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("arcsin", "asin(x)"),
    ("arccos", "acos(x)"),
    ("arctan", "atan(x)"),
    ("arctan2", "atan2(y, x)"),
    ("arcsinh", "asinh(x)"),
    ("arccosh", "acosh(x)"),
    ("arctanh", "atanh(x)"),
    ("tg", "tan(x)"),
    ("lg", "log10(x)"),
    ("pow", "x^y"),
    ("power", "x^y"),
    ("square", "x^2"),
    ("exp2", "2^x"),
    ("exp10", "10^x"),
    ("sec", "1/cos(x)"),
    ("csc", "1/sin(x)"),
    ("cosec", "1/sin(x)"),
    ("cot", "1/tan(x)"),
    ("sech", "1/cosh(x)"),
    ("csch", "1/sinh(x)"),
    ("coth", "1/tanh(x)"),
    ("sinc", "if(x == 0, 1, sin(x)/x)"),
    ("sgn", "sign(x)"),
    ("ceil", "-floor(-x)"),
    ("round", "floor(x + 0.5)"),
    ("mod", "x - y*floor(x/y)"),
    ("minimum", "min(x, y)"),
    ("maximum", "max(x, y)"),
    ("heaviside", "if(x < 0, 0, 1)"),
    ("where", "if(x < y, p, q)"),
    ("ifelse", "if(x < y, p, q)"),
    ("expit", "sigmoid(x)"),
    ("logit", "log(x/(1 - x))"),
    ("gammaln", "lgamma(x)"),
    ("factorial", "gamma(x + 1)"),
];

pub(super) fn is_built_in(name: &str) -> bool {
    Op::named(name).is_some() || matches!(name, "sum" | "mean")
}

/// Whether one letter added, dropped, changed or swapped makes the names equal, in any case.
pub fn one_typo_apart(a: &str, b: &str) -> bool {
    // One typo cannot reach both ends of a long name; and huge names would take quadratic time.
    let same = |a: Option<char>, b: Option<char>| {
        a.map(|a| a.to_lowercase().next()) == b.map(|b| b.to_lowercase().next())
    };
    let shares_an_end = same(a.chars().next(), b.chars().next())
        || same(a.chars().next_back(), b.chars().next_back());
    a.len().abs_diff(b.len()) <= 4
        && a.len() <= 200
        && (shares_an_end || a.chars().nth(2).is_none())
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 1
}

/// The candidate that `name` most likely stands for.
pub fn closest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let letters = |text: &str| {
        let mut letters: Vec<char> = text.to_lowercase().chars().collect();
        letters.sort_unstable();
        letters
    };
    let near = candidates.filter(|known| one_typo_apart(name, known));
    near.min_by_key(|known| (known.to_lowercase() != lower, letters(known) != letters(name)))
}

/// The advice for `name(`, if it looks more like a mistaken function than a factor.
pub(super) fn intended_function(name: &str, defined: &[&str]) -> Option<String> {
    let built_in = Op::ALL.iter().filter(|op| op.is_function()).map(|op| op.name());
    let functions = defined.iter().copied().chain(built_in).chain(["ln", "sum", "mean"]);
    let lower = name.to_lowercase();
    if let Some((_, ours)) = OTHER_SPELLINGS.iter().find(|(theirs, _)| *theirs == lower) {
        return Some(format!("write `{ours}`"));
    }
    // Among names of one or two letters, everything is one typo from everything else.
    let long = |text: &str| text.chars().count() >= 3;
    let plausible = |known: &&str| {
        long(known) && long(name) || name.chars().count() == 2 && known.to_lowercase() == lower
    };
    let near = closest(name, functions.clone().filter(plausible));
    let joined = functions
        .filter(|known| (long(known) || *known == "ln") && name.ends_with(known))
        .max_by_key(|known| known.len())
        .map(|known| (&name[..name.len() - known.len()], known));
    match (joined, near) {
        (Some((module, known)), _) if module.ends_with('.') => Some(format!("write `{known}`")),
        (Some((factor, known)), _) => Some(format!("did you mean `{factor}*{known}`?")),
        (None, Some(known)) => Some(format!("did you mean `{known}`?")),
        (None, None) => None,
    }
}
