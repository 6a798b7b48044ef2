//! Ctrl-C and the progress bar. A run too short to report progress pays for neither.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use downslope::report::text::number;
use downslope::table::{Observer, Sweep};
use downslope::{Progress, Watcher};
use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// The exit code that a shell gives a command ended by Ctrl-C.
const KILLED: i32 = 130;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C asks for the best point so far, and a second ends the process.
fn catch_interrupts() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        // Without the handler, Ctrl-C still ends the process.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Relaxed) {
                std::process::exit(KILLED);
            }
        });
    });
}

fn verdict() -> ControlFlow<()> {
    if INTERRUPTED.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// What the bar counts.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Reading,
    Solving(Option<usize>),
    Pass(usize),
}

/// The steps of a sweep through the rows.
const SWEEP: f64 = 1000.0;

/// The one bar. indicatif draws it on standard error, and only if that is a terminal.
fn shown() -> MutexGuard<'static, Option<(Stage, ProgressBar)>> {
    static SHOWN: Mutex<Option<(Stage, ProgressBar)>> = Mutex::new(None);
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_bar(stage: Stage) -> ProgressBar {
    let (length, template) = match stage {
        Stage::Reading => (Some(SWEEP as u64), "{bar:30} reading {percent}% ({eta} left)".into()),
        Stage::Pass(pass) => {
            (Some(SWEEP as u64), format!("{{bar:30}} pass {pass} over all the rows, {{percent}}%"))
        }
        Stage::Solving(Some(total)) => {
            (Some(total as u64), "{bar:30} {human_pos}/{human_len} {msg} ({eta} left)".into())
        }
        Stage::Solving(None) => (None, "{spinner} iteration {human_pos} {msg} ({elapsed})".into()),
    };
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    length.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style)
}

fn show(stage: Stage, position: u64, value: f64) {
    let mut shown = shown();
    // An iteration over all the rows is told by its passes.
    if matches!((&*shown, stage), (Some((Stage::Pass(_), _)), Stage::Solving(_))) {
        return;
    }
    shown.take_if(|(earlier, _)| *earlier != stage).inspect(|(_, bar)| bar.finish_and_clear());
    let (_, bar) = shown.get_or_insert_with(|| (stage, new_bar(stage)));
    bar.set_position(position);
    if !value.is_nan() {
        bar.set_message(format!("loss {}", number(value, 6)));
    }
}

fn clear() {
    shown().take().inspect(|(_, bar)| bar.finish_and_clear());
}

/// Shows the reading of a table, and each pass over one that is too large for memory.
pub fn observer() -> Observer {
    let began = Instant::now();
    Arc::new(move |Sweep { pass, done }| {
        let stage = if pass == 0 { Stage::Reading } else { Stage::Pass(pass) };
        if done >= 1.0 {
            clear();
        } else if began.elapsed() > PATIENCE {
            show(stage, (done * SWEEP) as u64, f64::NAN);
        }
        // While the files are read, there is no best point to report.
        if pass == 0 {
            return ControlFlow::Continue(());
        }
        catch_interrupts();
        verdict()
    })
}

pub fn watched<T>(run: impl FnOnce(Watcher) -> T) -> T {
    let began = Instant::now();
    let result = run(&|Progress { done, total, value }| {
        catch_interrupts();
        if began.elapsed() > PATIENCE {
            show(Stage::Solving(total), done as u64, value);
        }
        verdict()
    });
    clear();
    result
}
