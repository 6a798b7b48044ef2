//! LaTeX, for maths mode. It needs `amsmath` and nothing else.

use std::fmt::Write;

use super::layout::Notation;
use super::text::number;
use crate::ops::Op;

/// The Greek letters that LaTeX has commands for, and those commands in the same order.
const LETTERS: &str = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ";
const COMMANDS: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi \
    pi rho sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi \
    Omega";

/// Writes any text so that it stays text.
fn word(word: &str, out: &mut String) {
    if word.len() == 1 && word.starts_with(|c: char| c.is_ascii_alphabetic())
        || word.bytes().all(|byte| byte.is_ascii_digit() || byte == b',' || byte == b'-')
    {
        return out.push_str(word);
    }
    let mut greek = LETTERS.chars().zip(COMMANDS.split(' '));
    if let Some((_, command)) =
        greek.find(|&(letter, command)| word == command || word.chars().eq([letter]))
    {
        return out.extend(["\\", command]);
    }
    out.push_str(r"\text{");
    for c in word.chars() {
        match c {
            '\\' => out.push_str(r"\textbackslash{}"),
            '^' => out.push_str(r"\textasciicircum{}"),
            '~' => out.push_str(r"\textasciitilde{}"),
            '{' | '}' | '$' | '&' | '#' | '%' | '_' => out.extend(['\\', c]),
            _ => out.push(if c.is_control() { ' ' } else { c }),
        }
    }
    out.push('}');
}

/// A variable's name as it is set in a formula.
pub fn latex_name(name: &str) -> String {
    let mut latex = String::new();
    Latex::name(name, &mut latex);
    latex
}

pub(super) struct Latex;

impl Notation for Latex {
    const BRACKETS: [&str; 2] = [r"\left(", r"\right)"];
    const ROOT: [&str; 2] = [r"\sqrt{", "}"];
    const FRACTION: [&str; 3] = [r"\frac{", "}{", "}"];
    const STACKS: bool = true;
    const FITS: &str = r" \sim ";

    /// `w1`, `w[1]` and `w_1` all have the subscript 1.
    fn name(name: &str, out: &mut String) {
        let indexed = name.strip_suffix(']').and_then(|rest| rest.split_once('['));
        let numbered = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        match indexed.or(name.split_once('_')).unwrap_or(numbered) {
            (stem, below)
                if !stem.is_empty()
                    && !below.is_empty()
                    && stem.chars().all(char::is_alphanumeric) =>
            {
                word(stem, out);
                out.push_str("_{");
                word(below, out);
                out.push('}');
            }
            _ => word(name, out),
        }
    }

    fn number(value: f64, out: &mut String) {
        let text = number(value);
        let _ = match text.split_once('e') {
            Some(("1", power)) => write!(out, "10^{{{power}}}"),
            Some((digits, power)) => write!(out, r"{digits} \times 10^{{{power}}}"),
            None => write!(out, "{text}"),
        };
    }

    fn times(before: &str, is_number: bool, next: &str) -> &'static str {
        // A word would run into the letters beside it.
        let ends_in_word = before
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once('{'))
            .is_some_and(|(rest, word)| rest.ends_with(r"\text") && !word.contains('}'));
        match () {
            () if next.starts_with(|c: char| c.is_ascii_digit()) => r" \cdot ",
            () if ends_in_word || !is_number && next.starts_with(r"\text{") => r" \, ",
            () => " ",
        }
    }

    fn call(op: Op, place: usize, out: &mut String) {
        use Op::*;
        let pieces: &[&str] = match op {
            If => {
                &[r"\begin{cases} ", r" & \text{if } ", r" \\ ", r" & \text{otherwise} \end{cases}"]
            }
            Abs => &[r"\left|", r"\right|"],
            Floor => &[r"\left\lfloor ", r"\right\rfloor"],
            Cbrt => &[r"\sqrt[3]{", "}"],
            _ if place == op.arity() => return out.push_str(r"\right)"),
            _ if place > 0 => return out.push_str(", "),
            Log => &[r"\ln\left("],
            Log2 => &[r"\log_{2}\left("],
            Log10 => &[r"\log_{10}\left("],
            Gamma => &[r"\Gamma\left("],
            Asin | Acos | Atan => return out.extend([r"\arc", &op.name()[1..], r"\left("]),
            Exp | Sin | Cos | Tan | Sinh | Cosh | Tanh | Min | Max => {
                return out.extend(["\\", op.name(), r"\left("]);
            }
            _ => return out.extend([r"\operatorname{", op.name(), r"}\left("]),
        };
        out.push_str(pieces[place]);
    }

    fn rows(out: &mut String) {
        out.push_str(r"\sum");
    }

    fn comparison(sign: &'static str) -> &'static str {
        match sign {
            "<=" => r"\le",
            ">=" => r"\ge",
            "==" => "=",
            _ => sign,
        }
    }

    fn with_definitions(body: String, definitions: Vec<String>) -> String {
        if definitions.is_empty() {
            return body;
        }
        format!(r"{body} \quad \text{{where }} {}", definitions.join(r",\; "))
    }
}
