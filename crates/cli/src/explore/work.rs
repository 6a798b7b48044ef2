//! Runs each request's work for a bounded time, and stops work that a newer request has superseded.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use downslope::Watcher;
use serde::Deserialize;

/// A run is interrupted after this long, and shows how far it came.
const TIME: Duration = Duration::from_secs(4);
/// Work that has still not ended by now, such as sampling, is no longer waited for.
const LAST_CALL: Duration = Duration::from_secs(6);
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

/// A ticket lives as long as its work does.
#[derive(Default)]
pub struct Workers(Mutex<Vec<Weak<Ticket>>>);

impl Workers {
    /// The result of `work`, or why there is none.
    pub fn run<T: Send + 'static>(
        &self,
        turn: Option<Turn>,
        work: impl FnOnce(Watcher) -> T + Send + 'static,
    ) -> Result<T, String> {
        let (ticket, began, (send, receive)) = (self.admit(turn)?, Instant::now(), channel());
        let worker = move || {
            send.send(work(&|_| match ticket.superseded.load(Relaxed) || began.elapsed() > TIME {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }))
        };
        let thread = std::thread::Builder::new().stack_size(STACK).spawn(worker);
        thread.map_err(|error| format!("the work cannot be started: {error}"))?;
        receive.recv_timeout(LAST_CALL).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                "this takes too long for the page; the command line has no time limit".into()
            }
            RecvTimeoutError::Disconnected => "downslope failed; its terminal says where".into(),
        })
    }

    fn admit(&self, turn: Option<Turn>) -> Result<Arc<Ticket>, String> {
        let ticket = Arc::new(Ticket { turn, superseded: false.into() });
        let mut running = self.0.lock().expect("nothing panics under this lock");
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
    use super::*;

    #[test]
    fn only_a_later_turn_of_the_same_page_supersedes() {
        let workers = Workers::default();
        let admit = |page, number| workers.admit(Some(Turn { page, number })).unwrap();
        let tickets = [admit(1, 1), admit(2, 1), admit(1, 3), admit(1, 2)];
        let superseded = tickets.each_ref().map(|ticket| ticket.superseded.load(Relaxed));
        assert_eq!(superseded, [true, false, false, true]);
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
