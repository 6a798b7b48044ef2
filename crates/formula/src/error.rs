//! An error that points at its place in the formula.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A stretch of the formula's text, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    /// The text of this span, with the middle of a long one left out.
    pub fn excerpt(self, text: &str) -> String {
        const EDGE: usize = 40;
        let whole = &text[self.range()];
        if whole.len() <= 3 * EDGE {
            return whole.into();
        }
        let (head, tail) = (EDGE, whole.len() - EDGE);
        let (head, tail) = (whole.floor_char_boundary(head), whole.ceil_char_boundary(tail));
        format!("{} … {}", &whole[..head], &whole[tail..])
    }
}

/// What is wrong with a formula, where, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
    text: String,
}

impl Error {
    pub fn new(text: &str, span: Span, message: impl Into<String>) -> Error {
        Error { message: message.into(), span, help: None, text: text.into() }
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        Error { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only the neighbourhood is shown, so that a huge formula costs no more than a small one.
        const CONTEXT: usize = 100;
        let (text, Range { start, end }) = (&self.text, self.span.range());
        let end = text.ceil_char_boundary(end.min(start + CONTEXT));
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT));
        let to = text.ceil_char_boundary(end + CONTEXT);
        let mark = AnnotationKind::Primary.span(start - from..end - from);
        let snippet = Snippet::source(&text[from..to])
            .line_start(1 + text[..from].matches('\n').count())
            .annotation(mark);
        let group = Level::ERROR.no_name().primary_title(&self.message).element(snippet);
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        f.write_str(&Renderer::plain().render(&[group.elements(help)]))
    }
}

impl std::error::Error for Error {}
