//! Runs each request's work for a bounded time, and stops work that a newer request has superseded.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use downslope::Watcher;
use serde::Deserialize;

const MOST_AT_ONCE: usize = 12;
/// Deep formulas need as much stack as they have on the main thread.
const STACK: usize = 8 << 20;

/// Where a request comes among those of one page.
#[derive(Clone, Copy, Deserialize)]
pub struct Turn {
    page: u32,
    number: u64,
}

struct Ticket {
    turn: Option<Turn>,
    superseded: AtomicBool,
}

pub struct Workers {
    /// A ticket lives as long as its work does.
    running: Mutex<Vec<Weak<Ticket>>>,
    /// A run is interrupted after this long, and shows how far it came.
    time: Duration,
    /// Work that has still not ended by now, such as sampling, is no longer waited for.
    last_call: Duration,
}

impl Default for Workers {
    fn default() -> Self {
        let [time, last_call] = [4, 6].map(Duration::from_secs);
        Workers { running: Mutex::default(), time, last_call }
    }
}

impl Workers {
    /// The result of `work`, or why there is none.
    pub fn run<T: Send + 'static>(
        &self,
        turn: Option<Turn>,
        work: impl FnOnce(Watcher) -> T + Send + 'static,
    ) -> Result<T, String> {
        let (ticket, (send, receive)) = (self.admit(turn)?, channel());
        let end = Instant::now() + self.time;
        let worker = move || {
            send.send(work(&|_| match ticket.superseded.load(Relaxed) || Instant::now() > end {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }))
        };
        let thread = std::thread::Builder::new().stack_size(STACK).spawn(worker);
        thread.map_err(|error| format!("the work cannot be started: {error}"))?;
        receive.recv_timeout(self.last_call).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                "this takes too long for the page; the command line has no time limit".into()
            }
            RecvTimeoutError::Disconnected => "downslope failed; its terminal says where".into(),
        })
    }

    fn admit(&self, turn: Option<Turn>) -> Result<Arc<Ticket>, String> {
        let ticket = Arc::new(Ticket { turn, superseded: false.into() });
        let mut running = self.running.lock().expect("nothing panics under this lock");
        running.retain(|other| other.strong_count() > 0);
        for other in running.iter().filter_map(Weak::upgrade) {
            // Requests can overtake one another, so the newcomer may be the older.
            if let Some((new, old)) = turn.zip(other.turn).filter(|(a, b)| a.page == b.page) {
                if new.number > old.number { &other } else { &ticket }
                    .superseded
                    .store(true, Relaxed);
            }
        }
        if running.len() >= MOST_AT_ONCE {
            return Err("the server is busy; try again in a moment".into());
        }
        running.push(Arc::downgrade(&ticket));
        Ok(ticket)
    }
}

#[cfg(test)]
mod tests {
    use downslope::Progress;

    use super::*;

    #[test]
    fn only_a_later_turn_of_the_same_page_supersedes() {
        let workers = Workers::default();
        let admit = |page, number| workers.admit(Some(Turn { page, number })).unwrap();
        let tickets = [admit(1, 1), admit(2, 1), admit(1, 3), admit(1, 2)];
        let superseded = tickets.each_ref().map(|ticket| ticket.superseded.load(Relaxed));
        assert_eq!(superseded, [true, false, false, true]);
    }

    const NEVER: Duration = Duration::from_secs(3600);

    fn until_interrupted(watcher: Watcher) {
        while watcher(Progress { done: 0, total: None, value: 0.0 }).is_continue() {
            std::thread::yield_now();
        }
    }

    #[test]
    fn superseded_work_is_interrupted() {
        let workers = Workers { time: NEVER, last_call: NEVER, ..Workers::default() };
        let _newer = workers.admit(Some(Turn { page: 1, number: 2 })).unwrap();
        assert_eq!(workers.run(Some(Turn { page: 1, number: 1 }), until_interrupted), Ok(()));
    }

    #[test]
    fn the_clock_interrupts_work_and_then_gives_up_on_it() {
        let workers = Workers { time: Duration::ZERO, last_call: NEVER, ..Workers::default() };
        assert_eq!(workers.run(None, until_interrupted), Ok(()));
        let (_unsent, stuck) = channel::<()>();
        let workers = Workers { last_call: Duration::ZERO, ..workers };
        assert!(workers.run(None, move |_| stuck.recv()).unwrap_err().contains("too long"));
    }

    #[test]
    fn a_full_house_is_refused_until_some_work_ends() {
        let workers = Workers::default();
        let mut tickets: Vec<_> = (0..MOST_AT_ONCE).map(|_| workers.admit(None).unwrap()).collect();
        assert!(workers.run(None, |_| 1).unwrap_err().contains("busy"));
        tickets.pop();
        assert_eq!(workers.run(None, |_| 1), Ok(1));
    }
}
