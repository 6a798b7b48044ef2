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
    /// The job needs columns that the table has as [`Unread`](crate::table::Column::Unread).
    #[error("a column that the job needs has not been read")]
    Unread {
        /// The places of those that it needs as numbers.
        numbers: Vec<usize>,
        /// The place of one that it needs as labels.
        labels: Option<usize>,
    },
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
