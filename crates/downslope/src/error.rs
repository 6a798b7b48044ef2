//! The one error type.

/// Why a job gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or a table cannot be used. The text names the cause and the place.
    #[error("{0}")]
    Input(String),
    /// The formula cannot be read.
    #[error(transparent)]
    Formula(#[from] downslope_formula::Error),
    /// The run ended without an answer. The report says why, and how far it came.
    #[error("{0}")]
    NoAnswer(Box<crate::report::Report>),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Input`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Input(format!($($message)*))) };
}
pub(crate) use refuse;
