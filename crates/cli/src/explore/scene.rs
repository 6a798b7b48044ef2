//! What the page asks for. `page/types.d.ts` mirrors these types.

use std::collections::BTreeMap;

use downslope::{Family, Method, diff};
use downslope_plot::{Angle, Theme, View};
use serde::Deserialize;

use super::work::Turn;

#[derive(Deserialize)]
pub struct Question {
    /// Without one, the work supersedes nothing and is never superseded.
    pub turn: Option<Turn>,
    pub scene: Scene,
    #[serde(default)]
    pub screen: Screen,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tab {
    #[default]
    Slope,
    Descent,
    Fit,
    Network,
}

/// Where the intervals of a fit come from.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Intervals {
    #[default]
    Stderr,
    Profile,
    Bootstrap,
}

/// All that the page's address holds.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub view: Tab,
    pub formula: String,
    /// The point, the start of a race, the parameters of a fit or a network's example.
    pub at: BTreeMap<String, f64>,
    pub x: Option<[f64; 2]>,
    pub y: Option<[f64; 2]>,
    pub angle: Option<Angle>,
    pub log_x: bool,
    pub log_y: bool,

    /// `Exact` draws no secant.
    pub difference: diff::Method,
    pub h: f64,

    pub methods: Vec<Method>,
    pub rate: f64,
    pub beta: f64,
    pub iterations: usize,
    /// The iteration to show, if not the last.
    pub step: Option<usize>,
    pub surface: bool,
    pub extrema: bool,

    /// A short table's own text.
    pub rows: String,
    /// The name of a table that the server holds.
    pub file: String,
    pub sigma: String,
    /// Whether a fit starts from `at`, instead of staying there.
    pub refit: bool,
    pub bands: bool,
    pub noise: Family,
    pub weights: String,
    pub level: f64,
    pub intervals: Intervals,
    /// Derived quantities, one to a line.
    pub derive: String,
    /// Points, written as for the flags of these names.
    pub predict: String,
    pub inverse: String,
    /// The formulas to compare this one with, one to a line.
    pub rivals: String,
    pub nested: bool,

    pub pattern: String,
    pub units: usize,
    pub activation: String,
    pub seed: u64,
}

/// The room for pictures, in CSS pixels, and what the page already has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Screen {
    pub width: f64,
    pub height: f64,
    pub theme: Theme,
    /// Whether one panel is enough.
    pub thumbnail: bool,
    /// Whether a surface is being turned, so that speed counts for more than detail.
    pub turning: bool,
    /// The keys of the backdrops on show.
    pub backdrops: Vec<String>,
}

impl Scene {
    pub fn framing(&self) -> View {
        View { x: self.x, y: self.y, log_x: self.log_x, log_y: self.log_y, angle: self.angle }
    }

    /// The values in `at` of these names, for those that have one.
    pub fn values<'a>(&self, names: &'a [String]) -> Vec<(&'a str, f64)> {
        names.iter().filter_map(|name| Some((name.as_str(), *self.at.get(name)?))).collect()
    }
}
