//! What every animated run shares: the clock, and the loss against the iteration.

use downslope::solve::Iterate;

use crate::axis::{Axis, Scale};
use crate::figure::{Colour, Mark, Panel, Shape, Symbol};

const MOST_FRAMES: usize = 60;
/// A path of more steps than this is thinned.
const MOST_STEPS: usize = 3000;

/// `count` or fewer whole numbers from 0 to `last`, one apart at first and then ever further.
fn quickening(last: usize, count: usize) -> Vec<usize> {
    if last < count {
        return (0..=last).collect();
    }
    let rate = 1.3 * (last as f64 / (count - 1) as f64).ln();
    let share = |k: usize| (rate * k as f64 / (count - 1) as f64).exp_m1() / rate.exp_m1();
    (0..count).map(|k| k.max((share(k) * last as f64).round() as usize)).collect()
}

/// The iteration that each frame shows. Most happens early in a run, so that goes slowest.
pub fn clock(last: usize) -> Vec<usize> {
    quickening(last, MOST_FRAMES)
}

/// One method's run, as far as it is drawn.
pub struct History<'a> {
    pub steps: Vec<&'a Iterate>,
    pub colour: Colour,
    /// Marks where it stands, so that colour is not the only clue.
    pub symbol: Symbol,
}

impl<'a> History<'a> {
    /// The `nth` of the runs in a figure. `steps` is not empty.
    pub fn new(steps: &'a [Iterate], nth: usize) -> Self {
        let symbol =
            [Symbol::Disc, Symbol::Square, Symbol::Up, Symbol::Diamond, Symbol::Down][nth % 5];
        let kept = quickening(steps.len() - 1, MOST_STEPS).into_iter().map(|k| &steps[k]);
        History { steps: kept.collect(), colour: Colour::nth(nth), symbol }
    }

    pub fn last(&self) -> &'a Iterate {
        self.steps[self.steps.len() - 1]
    }

    /// The steps up to `iteration`.
    fn until(&self, iteration: usize) -> &[&'a Iterate] {
        &self.steps[..self.steps.partition_point(|step| step.iteration <= iteration).max(1)]
    }

    /// Where the run stood at `iteration`.
    pub fn at(&self, iteration: usize) -> &'a Iterate {
        self.steps[self.until(iteration).len() - 1]
    }

    /// The way so far and where it ends, with each step drawn at `place`.
    pub fn marks(&self, iteration: usize, place: impl Fn(&Iterate) -> [f64; 3]) -> [Mark; 2] {
        let places: Vec<[f64; 3]> = self.until(iteration).iter().map(|step| place(step)).collect();
        let head =
            Mark::raised(Shape::Marker(self.symbol), self.colour, &places[places.len() - 1..]);
        [Mark::raised(Shape::Trail, self.colour, &places), head]
    }

    /// The loss so far, on a panel from [`loss_panel`].
    pub fn loss(&self, iteration: usize, panel: &Panel) -> [Mark; 2] {
        // A loss that is too small for a log axis, as zero is, rests on its foot.
        let foot = if panel.y.scale == Scale::Log { panel.y.range[0] } else { f64::NEG_INFINITY };
        let height = |value: f64| if value < foot { foot } else { value };
        let [trail, head] =
            self.marks(iteration, |step| [step.iteration as f64, height(step.value), 0.0]);
        let shape = if panel.x.span() > 100.0 { Shape::Line } else { Shape::Trail };
        [Mark { shape, ..trail }, head]
    }
}

/// Axes for the loss against the iteration: logarithmic if it is positive and spans decades.
pub fn loss_panel(label: &str, runs: &[History]) -> Panel {
    let steps = || runs.iter().flat_map(|run| &run.steps);
    let x = Axis::over(
        "iteration",
        Scale::Count,
        steps().map(|step| step.iteration as f64).chain([1.0]),
    );
    let [low, high] = Axis::over("", Scale::Linear, steps().map(|step| step.value)).range;
    let first = runs[0].steps[0].value;
    let y = if low >= 0.0 && high > 50.0 * low && first > 0.0 {
        // One run that explodes, or lands exactly, must not squash the others.
        let [floor, ceiling] = if runs.len() > 1 { [1e-20, 1e3] } else { [0.0, f64::INFINITY] };
        let values = steps().map(|step| step.value).filter(|&value| value > 0.0);
        Axis::over(
            label,
            Scale::Log,
            values.map(|value| value.max(first * floor).min(first * ceiling)),
        )
    } else {
        let ceiling =
            if runs.len() > 1 && low < first { first + 2.0 * (first - low) } else { high };
        Axis::over(label, Scale::Linear, [low, high.min(ceiling)])
    };
    Panel::new(x.padded(0.03), y.padded(0.05), Vec::new())
}
