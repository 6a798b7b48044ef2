//! Every stationary point in view, marked under a race.

use std::sync::{Arc, Mutex};

use downslope::report::text::number;
use downslope::{Result, Status};
use downslope_plot::{Colour, Figure, Mark, Shape, View};

use super::Context;
use crate::explore::command::Command;
use crate::explore::picture::still;

const SECONDS: f64 = 1.5;

pub struct Survey {
    pub command: String,
    pub marks: Vec<Mark>,
    pub report: String,
    /// Says so if some may have been missed.
    pub doubt: Option<String>,
}

/// The last survey, which stays true while a race is dragged or played over it.
#[derive(Default)]
pub struct Memory(Mutex<Option<Arc<Survey>>>);

/// `ranges` are those of `names`.
pub fn survey(context: &Context, names: &[String], ranges: [[f64; 2]; 2]) -> Result<Arc<Survey>> {
    let (formula, ranges) = (&context.scene.formula, ranges.map(rounded_outward));
    let bounds = names.iter().zip(ranges);
    let flag = bounds
        .clone()
        .map(|(name, [low, high])| format!("{name}={}:{}", number(low, 15), number(high, 15)));
    let command = Command::new("extrema", formula).flag("bounds", flag).line();
    let memory = || context.memory.0.lock().expect("nothing panics under this lock");
    if let Some(survey) = memory().clone().filter(|survey| survey.command == command) {
        return Ok(survey);
    }

    let job = downslope::extrema(formula).seconds(SECONDS).watcher(context.watcher);
    let job = bounds.fold(job, |job, (name, [low, high])| job.bounds(name, low, high));
    let found = either_way!(Extrema, job.run())?;
    let (mut panels, caption) = still(Figure::of_extrema(&found, &View::default())?);
    let marks = panels
        .swap_remove(0)
        .marks
        .into_iter()
        .filter(|mark| matches!(mark.shape, Shape::Marker(_)));
    let survey = Arc::new(Survey {
        command,
        // The colours belong to the optimisers.
        marks: marks.map(|mark| Mark { colour: Colour::Ink, ..mark }).collect(),
        report: found.to_string(),
        doubt: (found.status != Status::Proved).then(|| format!("{caption}.")),
    });
    if found.status != Status::Interrupted {
        *memory() = Some(survey.clone());
    }
    Ok(survey)
}

/// With ends that are short to write.
fn rounded_outward([low, high]: [f64; 2]) -> [f64; 2] {
    let unit = 10f64.powf((high - low).log10().floor() - 2.0);
    [(low / unit + 1e-6).floor() * unit, (high / unit - 1e-6).ceil() * unit]
}
