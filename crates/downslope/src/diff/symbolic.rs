//! The derivatives as formulas.

use downslope_formula::{Algebra, Term, TooLarge};

use super::{Derivative, Diff, Problem};
use crate::Named;

/// Bytes of text, beyond 30 for each operation of the formula.
const MOST_TEXT: usize = 8 << 20;

/// For this many variables or more, one pass for all beats a pass for each.
const FEW: usize = 16;

struct Writer<'a> {
    algebra: Algebra,
    problem: &'a Problem,
    room: usize,
}

/// Fills in the formulas, and the steps that lead to them.
pub(super) fn add(job: &Diff, problem: &Problem, report: &mut Derivative) -> Result<(), TooLarge> {
    let algebra = Algebra::new(&problem.formula, &[]);
    let body = algebra.body();
    (report.formula, report.formula_latex) = (algebra.text(body), algebra.latex(body));
    let mut writer =
        Writer { algebra, problem, room: MOST_TEXT + 30 * problem.formula.graph.len() };

    let first = writer.slopes(body)?;
    let mut steps = Vec::new();
    let mut highest = first.clone();
    for (term, &variable) in highest.iter_mut().zip(&problem.wrt) {
        let mut last = body;
        for _ in 1..job.order {
            (last, *term) = (*term, writer.algebra.slope(*term, variable)?);
        }
        if job.steps {
            steps.push(writer.algebra.steps(last, variable)?);
        }
    }
    (report.derivatives, report.latex) = writer.written(&highest)?;
    report.steps = job.steps.then(|| Named::new(problem.names.clone(), steps));

    if job.hessian {
        let mut rows: Vec<Vec<Term>> = Vec::new();
        for (i, &slope) in first.iter().enumerate() {
            let mut row = writer.slopes(slope)?;
            (0..i).for_each(|j| row[j] = rows[j][i]);
            rows.push(row);
        }
        let (text, latex) = rows.iter().map(|row| writer.written(row)).collect::<Result<_, _>>()?;
        report.second_derivatives = Some(Named::new(problem.names.clone(), text));
        report.second_latex = Some(Named::new(problem.names.clone(), latex));
    }
    Ok(())
}

impl Writer<'_> {
    fn slopes(&mut self, term: Term) -> Result<Vec<Term>, TooLarge> {
        let Problem { formula, wrt, .. } = self.problem;
        if wrt.len() < formula.variables.len().min(FEW) {
            return wrt.iter().map(|&variable| self.algebra.slope(term, variable)).collect();
        }
        let gradient = self.algebra.gradient(term)?;
        Ok(wrt.iter().map(|&variable| gradient[variable]).collect())
    }

    /// As text and as LaTeX.
    fn written(&mut self, terms: &[Term]) -> Result<(Named<String>, Named<String>), TooLarge> {
        let mut texts = Vec::new();
        for &term in terms {
            let text = self.algebra.text(term);
            self.room = self.room.checked_sub(text.len()).ok_or(TooLarge)?;
            texts.push(text);
        }
        let latex = terms.iter().map(|&term| self.algebra.latex(term)).collect();
        Ok((
            Named::new(self.problem.names.clone(), texts),
            Named::new(self.problem.names.clone(), latex),
        ))
    }
}
