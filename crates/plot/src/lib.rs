//! Draws downslope's reports.
//!
//! A report becomes a [`Figure`], which is plain data in the user's own units. A [`Drawing`] lays
//! that out in pixels, and writes it as SVG, PNG, GIF or a web page.

/// Returns [`downslope::Error::Input`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err(downslope::Error::Input(format!($($message)*))) };
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/plots.md")]
struct Manual;

mod axis;
mod draw;
mod figure;
mod output;
mod reports;
mod sample;

pub use axis::{Axis, Scale, Ticks};
pub use draw::scene::Theme;
pub use draw::{Drawing, Rect};
pub use figure::{Angle, Colour, Field, Figure, Frame, GAP, Mark, Panel, Point, Shape, Symbol};
pub use output::{PlotFile, Terminal};
pub use reports::View;
