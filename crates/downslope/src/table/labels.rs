//! A column that sorts rows into groups.

use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// The group of each row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// The groups' names, in order of first appearance.
    pub names: Vec<String>,
    /// For each row, an index into `names`, or [`Labels::MISSING`].
    pub of_row: Vec<u32>,
}

impl Labels {
    /// Stands in `of_row` for a row with no label. [`Table::rows`](super::Table::rows) drops it.
    pub const MISSING: u32 = u32::MAX;

    /// Numbers the distinct keys. A run of equal keys costs one look-up.
    fn from_runs<K: Copy + Eq + Hash>(
        rows: usize,
        runs: impl Iterator<Item = (K, usize)>,
        name: impl Fn(K) -> Option<String>,
    ) -> Self {
        let mut labels = Self { names: Vec::new(), of_row: Vec::with_capacity(rows) };
        // Room for a likely number of groups costs less than growing to it.
        let mut known =
            FxHashMap::with_capacity_and_hasher((rows / 32).min(1 << 14), FxBuildHasher);
        let mut last = None;
        for (key, length) in runs {
            let group = match last {
                Some((previous, group)) if previous == key => group,
                _ => *known.entry(key).or_insert_with(|| labels.add(name(key))),
            };
            last = Some((key, group));
            labels.of_row.extend(std::iter::repeat_n(group, length));
        }
        labels
    }

    fn add(&mut self, name: Option<String>) -> u32 {
        let Some(name) = name else { return Self::MISSING };
        self.names.push(name);
        self.names.len() as u32 - 1
    }
}

/// Each run of equal keys, with its length.
fn runs<T: Copy>(mut values: &[T], key: impl Fn(T) -> u64) -> impl Iterator<Item = (u64, usize)> {
    std::iter::from_fn(move || {
        let first = key(*values.first()?);
        let same = |value: &T| key(*value) == first;
        let blocks = values.as_chunks::<8>().0.iter();
        let differences = |block: &[T; 8]| block.iter().fold(0, |any, &v| any | (key(v) ^ first));
        let bulk = 8 * blocks.take_while(|block| differences(block) == 0).count();
        let length = bulk + values[bulk..].iter().take_while(|value| same(value)).count();
        values = &values[length..];
        Some((first, length))
    })
}

/// An empty text is a missing label.
impl<'s> FromIterator<&'s str> for Labels {
    fn from_iter<I: IntoIterator<Item = &'s str>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let name = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Self::from_runs(texts.size_hint().0, texts.map(|text| (text, 1)), name)
    }
}

impl From<&[i64]> for Labels {
    fn from(values: &[i64]) -> Self {
        Self::from_runs(values.len(), runs(values, i64::cast_unsigned), |bits| {
            Some(bits.cast_signed().to_string())
        })
    }
}

/// NaN is a missing label.
impl From<&[f64]> for Labels {
    fn from(values: &[f64]) -> Self {
        // Adding zero makes -0 and 0 one group.
        let runs = runs(values, f64::to_bits)
            .map(|(bits, length)| ((f64::from_bits(bits) + 0.0).to_bits(), length));
        let name = |bits| Some(f64::from_bits(bits)).filter(|v| !v.is_nan()).map(|v| v.to_string());
        Self::from_runs(values.len(), runs, name)
    }
}

/// Builds [`Labels`] from texts that do not outlive the call, one at a time or in batches.
#[derive(Default)]
pub(super) struct Grouper {
    labels: Labels,
    known: FxHashMap<Box<str>, u32>,
}

impl Grouper {
    fn group(&mut self, text: &str) -> u32 {
        let last = self.labels.of_row.last();
        let repeated = last
            .filter(|&&last| self.labels.names.get(last as usize).is_some_and(|name| name == text));
        if let Some(&group) = repeated.or_else(|| self.known.get(text)) {
            return group;
        }
        let group = self.labels.add((!text.is_empty()).then(|| text.to_owned()));
        self.known.insert(text.into(), group);
        group
    }

    /// Adds a row. An empty text is a missing label.
    pub fn push(&mut self, text: &str) {
        let group = self.group(text);
        self.labels.of_row.push(group);
    }

    pub fn append(&mut self, other: Labels) {
        let groups: Vec<u32> = other.names.iter().map(|name| self.group(name)).collect();
        let renumber =
            |&group: &u32| groups.get(group as usize).copied().unwrap_or(Labels::MISSING);
        self.labels.of_row.extend(other.of_row.iter().map(renumber));
    }

    pub fn finish(self) -> Labels {
        self.labels
    }
}
