//! The verb `fit`.
//!
//! `job` takes the request, `input` and `model` read it, and `problem` makes of it a sum of
//! squares. `strategy` solves that, calling on `search` where starts are missing or poor, and on
//! `noise` for any other loss. `verdict` judges the ending, and `report` holds the result, which
//! `notes` and `wording` put into words.
//!
//! Three folders deal with other shapes of data: `groups` with many small tables, `indexed` with
//! groups that share some parameters, and `large` with more rows than memory holds. `analysis`
//! adds to a finished fit, and `predict` and `saved` put it to use.

mod analysis;
mod compare;
mod covariance;
mod curve;
mod fitter;
mod groups;
mod indexed;
mod input;
mod jacobian;
mod job;
pub mod large;
mod model;
mod noise;
mod notes;
mod offset;
mod pattern;
mod predict;
mod problem;
mod projection;
mod relay;
mod report;
mod request;
mod saved;
mod search;
mod strategy;
mod uncertainty;
mod verdict;
mod wording;

pub use self::analysis::{Bootstrap, Derived};
pub use self::compare::{Candidate, Comparing, Comparison, Test, compare};
pub use self::curve::Curve;
pub use self::groups::{Fits, Grouped, Remarks};
pub use self::job::{Fitting, fit};
pub use self::noise::{Family, Noise, Weighting};
pub use self::predict::points;
pub use self::report::Fit;
