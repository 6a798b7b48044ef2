//! Equations for the page: the library's LaTeX, as MathML.

use downslope_formula::print::latex_name;
use math_core::{LatexToMathML, MathDisplay};

/// Longer LaTeX than this is no use on a screen.
const LONGEST: usize = 6000;

pub fn mathml(latex: &str) -> String {
    let convert = || {
        let latex = format!(r"\displaystyle {}", snug(latex));
        // The one command of the library's that the converter lacks.
        let latex = latex.replace(r"\textasciitilde{}", "∼");
        LatexToMathML::default().convert_with_local_state(&latex, MathDisplay::Inline).ok()
    };
    match (latex.len() <= LONGEST).then(convert).flatten() {
        // The page's policy forbids styles in markup, so its style sheet aligns the cases.
        Some(result) => without_styles(&result.mathml),
        None => "<math><mtext>(too long to set; the command prints it)</mtext></math>".into(),
    }
}

/// Browsers leave wide gaps beside a bracket that may stretch, so only tall contents keep theirs.
fn snug(latex: &str) -> String {
    let mut latex = latex.to_owned();
    let opens: Vec<usize> = latex.match_indices(r"\left").map(|(at, _)| at).collect();
    // From the last, so that an inner pair has gone, or is tall, before its outer pair is judged.
    for open in opens.into_iter().rev() {
        let Some(close) = latex[open..].find(r"\right").map(|length| open + length) else {
            continue;
        };
        let inside = &latex[open + r"\left".len()..close];
        let is_tall =
            [r"\left", r"\frac", r"\sum", r"\begin"].iter().any(|tall| inside.contains(tall));
        if inside.starts_with(['(', '[']) && !is_tall {
            let plain = inside.to_owned();
            latex.replace_range(open..close + r"\right".len(), &plain);
        }
    }
    latex
}

fn without_styles(mathml: &str) -> String {
    let pieces = mathml.split_inclusive('<').map(|piece| match piece.split_once('>') {
        Some((tag, text)) => format!("{}>{text}", tag.replace(" style=", " data-style=")),
        None => piece.into(),
    });
    pieces.collect()
}

/// `f(x, y)`.
pub fn function(variables: &[String]) -> String {
    let names: Vec<String> = variables.iter().map(|name| latex_name(name)).collect();
    format!(r"f\left({}\right)", names.join(", "))
}

/// `df/dx` if `top` is `f`, or the partial derivative where there are several variables.
pub fn derivative(top: &str, name: &str, variables: usize) -> String {
    let d = if variables == 1 { r"\mathrm{d}" } else { r"\partial " };
    format!(r"\frac{{{d}{top}}}{{{d}{}}}", latex_name(name))
}
