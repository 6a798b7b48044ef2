//! What was compiled most recently, so that a loop of like jobs compiles once.

use std::sync::Mutex;

const MOST_ENTRIES: usize = 64;
/// The most weight in all. A unit is about a node of a graph, or a hundred bytes.
const MOST_WEIGHT: usize = 500_000;

/// All that an entry depends on, as bytes.
#[derive(Clone, Default, PartialEq)]
pub struct Key(Vec<u8>);

impl Key {
    pub fn with_capacity(bytes: usize) -> Key {
        Key(Vec::with_capacity(bytes))
    }

    pub fn number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }
}

/// Entries with their weights, newest last. Waiting for the lock could hang a forked child, so a
/// busy cache is passed over.
pub struct Recent<T>(Mutex<Vec<(Key, usize, T)>>);

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Recent(Mutex::new(Vec::new()))
    }

    /// Removes an entry, for a job to use and then put back.
    pub fn take(&self, key: &Key) -> Option<T> {
        let mut entries = self.0.try_lock().ok()?;
        let place = entries.iter().rposition(|(known, ..)| known == key)?;
        Some(entries.remove(place).2)
    }

    /// A copy of an entry, which becomes the newest.
    pub fn get(&self, key: &Key) -> Option<T>
    where
        T: Clone,
    {
        let mut entries = self.0.try_lock().ok()?;
        let place = entries.iter().rposition(|(known, ..)| known == key)?;
        entries[place..].rotate_left(1);
        entries.last().map(|(.., entry)| entry.clone())
    }

    pub fn put(&self, key: Key, weight: usize, entry: T) {
        let weight = weight + key.0.len() / 100;
        let (Ok(mut entries), ..=MOST_WEIGHT) = (self.0.try_lock(), weight) else { return };
        entries.push((key, weight, entry));
        let mut total: usize = entries.iter().map(|(_, weight, _)| weight).sum();
        while entries.len() > MOST_ENTRIES || total > MOST_WEIGHT {
            total -= entries.remove(0).1;
        }
    }
}
