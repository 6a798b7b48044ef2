//! Ctrl-C and the progress bar. A run too short to report progress pays for neither.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use downslope::report::text::number;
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

/// indicatif draws on standard error, and only if that is a terminal.
fn new_bar(total: Option<usize>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => {
            (ProgressBar::new(total as u64), "{bar:30} {human_pos}/{human_len} {msg} ({eta} left)")
        }
        None => (ProgressBar::no_length(), "{spinner} iteration {human_pos} {msg} ({elapsed})"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

pub fn watched<T>(run: impl FnOnce(Watcher) -> T) -> T {
    let (began, bar) = (Instant::now(), OnceLock::new());
    let result = run(&|Progress { done, total, value }| {
        catch_interrupts();
        if began.elapsed() > PATIENCE {
            let bar = bar.get_or_init(|| new_bar(total));
            bar.set_position(done as u64);
            if !value.is_nan() {
                bar.set_message(format!("loss {}", number(value, 6)));
            }
        }
        if INTERRUPTED.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}
