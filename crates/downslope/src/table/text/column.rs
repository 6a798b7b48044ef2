//! Turns the cells of one column into numbers, once it is known how they are written.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use super::records::{Cell, Separator, no_numbers};
use super::{Attempt, Fault, Precedent, Record, Text};
use crate::table::cell::{COMMA, Holds, POINT, is_missing, leading_number};

/// Bytes surveyed between attempts to reach a decision.
const SURVEY_STEP: usize = 1 << 14;

pub struct Column<'t> {
    text: &'t Text,
    pub index: usize,
    pub holds: Holds,
    /// Which of a cell's two readings applies. It is settled when a cell first needs it, by a
    /// survey from the top, so the thread that asks makes no difference.
    convention: OnceLock<Attempt<usize>>,
    precedent: Precedent<'t>,
}

impl<'t> Column<'t> {
    pub fn new(text: &'t Text, index: usize, precedent: Precedent<'t>) -> Attempt<Self> {
        let mut holds = None;
        survey(text, 1 << 8, |record| {
            let first = record.and_then(|(record, _)| record.cells.get(index)?.text());
            holds = first.filter(|cell| !is_missing(cell)).map(Holds::judging_by);
            holds.is_some()
        })?;
        Ok(Self {
            text,
            index,
            holds: holds.unwrap_or(Holds::Numbers),
            convention: OnceLock::new(),
            precedent,
        })
    }

    /// The quick way, for a plain number at the start of `bytes`.
    #[inline(always)]
    pub fn leading_number(&self, bytes: &[u8]) -> Option<(f64, usize)> {
        let mark = match self.convention.get() {
            Some(&Ok(COMMA)) if self.text.layout.separator == Separator::Byte(b',') => None,
            Some(&Ok(mark)) => Some(mark),
            _ => None,
        };
        leading_number(bytes, mark)
    }

    /// The value of a cell that lies `lines` into a stretch. NaN if it is missing.
    #[inline(always)]
    pub fn value(&self, cell: Option<&Cell>, lines: usize) -> Attempt<f64> {
        match cell {
            Some(&Cell::Number(value)) => Ok(value),
            Some(Cell::Text(text)) => self.parse(text, lines),
            None => Ok(f64::NAN),
        }
    }

    fn parse(&self, text: &str, lines: usize) -> Attempt<f64> {
        if is_missing(text) {
            return Ok(f64::NAN);
        }
        if self.holds == Holds::Numbers
            && let Some((value, length)) = self.leading_number(text.as_bytes())
            && length == text.len()
        {
            return Ok(value);
        }
        let value = match self.holds.read(text) {
            [one, other] if one == other => one,
            readings => readings[self.convention.get_or_init(|| self.settle()).clone()?],
        };
        value.ok_or_else(|| self.fault(lines, &self.holds.complaint(text)))
    }

    fn fault(&self, lines: usize, problem: &str) -> Fault {
        Fault::After(lines, format!(", column {:?}: {problem}", self.text.layout.names[self.index]))
    }

    /// The first cell of this column with only one reading decides. Failing that, the other
    /// columns do if they agree, and then the same column of another file.
    fn settle(&self) -> Attempt<usize> {
        let mut evidence = Evidence::default();
        survey(self.text, SURVEY_STEP, |record| {
            match record {
                Some((record, line)) => self.weigh(record.cells, line, &mut evidence),
                None => evidence.decision = self.infer(&evidence),
            }
            evidence.decision.is_some()
        })?;
        let precedent = || evidence.doubt.as_ref().and_then(|_| (self.precedent)(self.index));
        match (evidence.decision.or_else(precedent), evidence.doubt) {
            (None, Some((line, cell))) => {
                Err(self.fault(0, &self.holds.doubt(&cell)).placed(self.text.noun, line))
            }
            (decision, _) => Ok(decision.unwrap_or(POINT)),
        }
    }

    /// The convention, if one of this column's own cells proves it.
    pub fn proven(&self) -> Option<usize> {
        let mut evidence = Evidence::default();
        let surveyed = survey(self.text, SURVEY_STEP, |record| {
            record.inspect(|(record, line)| self.weigh(record.cells, *line, &mut evidence));
            evidence.decision.is_some()
        });
        surveyed.ok().and(evidence.decision)
    }

    fn weigh(&self, cells: &[Cell], line: usize, evidence: &mut Evidence) {
        for (index, cell) in cells.iter().filter_map(|cell| cell.text()).enumerate() {
            let own = index == self.index;
            match self.holds.read(cell) {
                [one, other] if one == other => {
                    evidence.bare |= own && one.is_some_and(|v| v != 0.0)
                }
                [Some(_), Some(_)] if own => {
                    evidence.padded |= cell.ends_with('0');
                    evidence.doubt.get_or_insert_with(|| (line, cell.to_owned()));
                }
                [Some(_), Some(_)] => {}
                [one, _] if own => evidence.decision = Some(usize::from(one.is_none())),
                [one, _] => evidence.elsewhere[usize::from(one.is_none())] = true,
            }
        }
    }

    /// The convention for a column that has not decided for itself.
    fn infer(&self, evidence: &Evidence) -> Option<usize> {
        let (_, cell) = evidence.doubt.as_ref()?;
        let pointed = self.holds == Holds::Numbers && cell.contains('.');
        let separator = self.text.layout.separator;
        let between_commas = separator == Separator::Byte(b',');
        // Semicolons are the habit of places where 1.234 is over a thousand. And a program that
        // pads a decimal to 1.200 does not write a bare 950 beside it.
        let suspect = separator == Separator::Byte(b';') || (evidence.bare && evidence.padded);
        match evidence.elsewhere {
            [true, false] => Some(0),
            // Between commas, a quoted "1,5" may be a list, and says little about a plain 1.234.
            [false, true] => (!(pointed && between_commas)).then_some(1),
            _ => (pointed && (between_commas || !suspect)).then_some(POINT),
        }
    }
}

/// What a survey has found out about a column's convention.
#[derive(Default)]
struct Evidence {
    decision: Option<usize>,
    /// The column's first cell with two readings, and its line.
    doubt: Option<(usize, String)>,
    /// Whether such a cell ends in a zero, and whether another has no mark at all.
    padded: bool,
    bare: bool,
    /// The conventions that other columns follow.
    elsewhere: [bool; 2],
}

/// Shows `done` each record from the top with its line, and `None` after each stretch, until it
/// returns true. The first stretch has `step` bytes.
fn survey(
    text: &Text,
    mut step: usize,
    mut done: impl FnMut(Option<(Record, usize)>) -> bool,
) -> Attempt<()> {
    let (mut at, mut line, mut buffer) = (text.layout.start, text.layout.line, Vec::new());
    let mut finished = false;
    while at < text.content.len() && !finished {
        let walked = text.walk(at..at + step, &mut buffer, no_numbers, |record| {
            let line = line + record.lines;
            finished = done(Some((record, line)));
            Ok(if finished { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        });
        let (next, lines) = walked.map_err(|fault| fault.placed(text.noun, line))?;
        (at, line, step) = (next, line + lines, SURVEY_STEP);
        finished = finished || done(None);
    }
    Ok(())
}
