//! What a scene asks of `fit` and `compare`, as jobs and as the commands that do the same.

use std::sync::Arc;

use downslope::fit::Fitting;
use downslope::{Comparison, Error, Family, Fit, Job, Options, Result, Table};
use downslope_formula::syntax::stem;
use downslope_formula::{Formula, Scope};

use crate::explore::command::Command;
use crate::explore::scene::{Intervals, Scene};
use crate::explore::views::{Context, MOST_TEXT, small_formula};

const REFITS: usize = 2000;
const USUAL_LEVEL: f64 = 0.95;
const MOST_RIVALS: usize = 5;

pub struct Request<'a> {
    pub table: Arc<Table<'static>>,
    pub formula: Formula,
    scene: &'a Scene,
    /// The table's name on a command line.
    name: String,
    options: Options<'a>,
    sigma: Option<&'a str>,
    weights: Option<&'a str>,
    /// The places of those two columns.
    spoken_for: Vec<usize>,
}

fn typed(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(typed)
}

fn scope<'a>(table: &'a Table, spoken_for: &'a [usize]) -> Scope<'a> {
    Scope { columns: Some(table.names()), spoken_for, fit: true, given: &[] }
}

/// An error in other text than the scene's formula, and so one that must not mark that.
fn elsewhere(error: Error, place: &str) -> Error {
    let Error::Formula(error) = error else { return error };
    let help = error.help.map(|help| format!(": {help}")).unwrap_or_default();
    Error::Input(format!("in {place}, {}{help}", error.message))
}

impl<'a> Request<'a> {
    pub fn new(context: &Context<'a>) -> Result<Self> {
        let scene = context.scene;
        let Some((name, table)) = context.table()? else {
            refuse!("a fit needs a table: paste its rows, or drop a file on the page");
        };
        if scene.derive.len() > MOST_TEXT {
            refuse!("the page takes at most {MOST_TEXT} bytes of derived quantities");
        }
        let [sigma, weights] =
            [&scene.sigma, &scene.weights].map(|name| (!name.is_empty()).then_some(&**name));
        let is_noise = |&k: &usize| [sigma, weights].contains(&Some(&table.names()[k]));
        let spoken_for: Vec<usize> = (0..table.names().len()).filter(is_noise).collect();
        let formula = context.formula(&scope(&table, &spoken_for))?;
        let is_parameter = |name: &str| {
            let mut indexed = formula.keyed.iter().map(|keyed| &formula.variables[keyed.variable]);
            formula.variables.iter().any(|known| known == name)
                || indexed.any(|known| stem(known) == stem(name))
        };
        let given = scene.at.iter().map(|(name, &value)| (name.as_str(), value));
        // Beside its rivals, a formula has no sliders.
        let has_knobs = typed(&scene.rivals).is_none();
        let given = given.filter(|(name, _)| has_knobs && is_parameter(name)).collect();
        let (start, fix) = if scene.refit { (given, Vec::new()) } else { (Vec::new(), given) };
        let options = Options { start, fix, watcher: Some(context.watcher), ..Options::default() };
        Ok(Request { table, formula, scene, name, options, sigma, weights, spoken_for })
    }

    pub fn is_held(&self) -> bool {
        !self.options.fix.is_empty()
    }

    /// Whether to profile, and how many refits to make. Held parameters have no intervals.
    fn intervals(&self) -> (bool, Option<usize>) {
        let wants = |kind| self.scene.intervals == kind && !self.is_held();
        (wants(Intervals::Profile), wants(Intervals::Bootstrap).then_some(REFITS))
    }

    fn shared<'s, Verb: AsMut<Fitting<'s>>>(&'s self, job: Job<'s, Verb>) -> Job<'s, Verb> {
        let job = job.noise(self.scene.noise).sigma(self.sigma).weights(self.weights);
        job.level(self.scene.level).options(self.options.clone())
    }

    fn shared_flags(&self, command: Command) -> Command {
        let Scene { noise, level, .. } = *self.scene;
        command
            .word(self.name.clone())
            .flag("noise", (noise != Family::Normal).then_some(noise))
            .flag("sigma", self.sigma)
            .flag("weights", self.weights)
            .number("level", (level != USUAL_LEVEL).then_some(level))
    }

    fn plot_flags(&self, command: Command, file: &str) -> Command {
        let Scene { log_x, log_y, .. } = *self.scene;
        command.flag("plot", [file]).switch("log-x", log_x).switch("log-y", log_y)
    }

    pub fn fit(&self) -> Result<Fit> {
        let (profile, refits) = self.intervals();
        let job = self.shared(downslope::fit(&self.scene.formula, &self.table));
        let job = lines(&self.scene.derive).fold(job, |job, definition| job.derive(definition));
        either_way!(Fit, job.profile(profile).bootstrap(refits).run())
            .map_err(|error| elsewhere(error, "a derived quantity"))
    }

    pub fn fit_command(&self) -> Command {
        let (scene, (profile, refits)) = (self.scene, self.intervals());
        let command = self.shared_flags(Command::new("fit", &scene.formula));
        let command = lines(&scene.derive)
            .fold(command, |command, definition| command.flag("derive", [definition]))
            .switch("profile", profile)
            .flag("bootstrap", refits)
            .flag("predict", typed(&scene.predict))
            .flag("inverse", typed(&scene.inverse))
            .values("start", &self.options.start)
            .values("fix", &self.options.fix);
        self.plot_flags(command, "fit.svg")
    }

    /// `None` if the formula has no rivals.
    pub fn compare(&self) -> Option<Result<Comparison>> {
        let rivals = typed(&self.scene.rivals)?;
        let formulas: Vec<&str> = [&*self.scene.formula].into_iter().chain(lines(rivals)).collect();
        let run = || {
            if formulas.len() > 1 + MOST_RIVALS {
                refuse!("the page takes at most {MOST_RIVALS} rivals; the command takes more");
            }
            for rival in lines(rivals) {
                small_formula(rival, &scope(&self.table, &self.spoken_for))
                    .map_err(|error| elsewhere(error, &format!("`{rival}`")))?;
            }
            self.shared(downslope::compare(&formulas, &self.table)).nested(self.scene.nested).run()
        };
        Some(run())
    }

    pub fn compare_command(&self) -> Command {
        let command = Command::new("compare", &self.scene.formula);
        let command = lines(&self.scene.rivals)
            .fold(command, |command, rival| command.word(rival.to_owned()));
        self.plot_flags(
            self.shared_flags(command).switch("nested", self.scene.nested),
            "compare.svg",
        )
    }
}
