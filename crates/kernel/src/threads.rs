//! The one thread pool. It starts on first use, and again in a forked child.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// `None` where the system refuses to start threads; the caller then works alone.
fn pool() -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if slot.as_ref().is_none_or(|(owner, _)| *owner != process) {
        let fresh = Arc::new(ThreadPoolBuilder::new().build().ok()?);
        // A parent's threads do not exist after a fork, so its pool must not be shut down.
        std::mem::forget(slot.replace((process, fresh)));
    }
    slot.as_ref().map(|(_, pool)| pool.clone())
}

/// How many threads [`map`] uses.
pub fn count() -> usize {
    pool().map_or(1, |pool| pool.current_num_threads())
}

/// Runs `work` on every item, on all cores, and returns the results in the items' order.
///
/// Each thread makes its scratch space with `prepare`. The calling thread starts at once, so
/// the time that the others take to wake is not lost. A single item starts no thread.
pub fn map<I, S, T>(
    items: I,
    prepare: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I::Item) -> T + Sync,
) -> Vec<T>
where
    I: ExactSizeIterator + Send,
    T: Send,
{
    let count = items.len();
    let Some(pool) = (count > 1).then(pool).flatten() else {
        let mut scratch = prepare();
        return items.map(|item| work(&mut scratch, item)).collect();
    };
    let queue = Mutex::new(items.enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let results = Mutex::new(Vec::with_capacity(count));
    let drain = || {
        let mut scratch = None;
        let done: Vec<_> = std::iter::from_fn(next)
            .map(|(index, item)| (index, work(scratch.get_or_insert_with(&prepare), item)))
            .collect();
        results.lock().unwrap_or_else(PoisonError::into_inner).extend(done);
    };
    pool.in_place_scope(|scope| {
        for _ in 1..pool.current_num_threads().min(count) {
            scope.spawn(|_| drain());
        }
        drain();
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
