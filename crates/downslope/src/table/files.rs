//! One or more files with the same columns, read as one table.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::collector::Collector;
use super::file::{Batch, File, unreadable};
use super::places::Part;
use super::text::Text;
use super::{Reading, Rows, Sweep, Wanted};
use crate::error::{Result, refuse};
use crate::report::text::{count, list};

#[derive(Debug)]
pub struct Files {
    /// It gives the table its columns.
    first: File,
    /// Each is open only while it is read, so that there may be any number.
    others: Vec<PathBuf>,
    reading: Reading,
    /// The last columns that were too large for memory, so that a plot need not parse them again.
    sampled: Mutex<Option<(Vec<usize>, Rows<'static>)>>,
    /// For each column, how any file proves its dates or decimals to be written.
    conventions: Vec<OnceLock<Option<usize>>>,
}

impl Files {
    pub fn new(first: File, others: Vec<PathBuf>, reading: Reading) -> Result<Self> {
        for path in &others {
            path.metadata().map_err(|error| unreadable(path.display(), error))?;
        }
        let conventions =
            vec![OnceLock::new(); if others.is_empty() { 0 } else { first.names().len() }];
        Ok(Self { first, others, reading, sampled: Mutex::default(), conventions })
    }

    pub fn names(&self) -> &[String] {
        self.first.names()
    }

    pub fn read(&self, wanted: Wanted) -> Result<Rows<'static>> {
        let sampled = || self.sampled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rows)) = sampled()
            .as_ref()
            .filter(|(used, _)| wanted.may_sample && wanted.by.is_none() && used == wanted.used)
        {
            return Ok(rows.clone());
        }
        let names = wanted.used.iter().map(|&index| self.names()[index].clone()).collect();
        let mut collector = Collector::new(names, wanted, &self.reading);
        let (mut notes, files) = (Vec::<(String, String, usize)>::new(), 1 + self.others.len());
        for index in 0..files {
            let other =
                index.checked_sub(1).map(|other| File::open(&self.others[other], &self.reading));
            let other = other.transpose()?;
            let file = other.as_ref().unwrap_or(&self.first);
            self.read_one(file, index, wanted, &mut collector)?;
            for note in &file.notes {
                match notes.iter_mut().find(|(known, ..)| known == note) {
                    Some((.., others)) => *others += 1,
                    None => notes.push((note.clone(), file.name.clone(), 0)),
                }
            }
        }
        let mut rows = collector.finish()?;
        let told = notes.into_iter().map(|(note, file, others)| match (files, others) {
            (1, _) => note,
            (_, 0) => format!("{file}: {note}"),
            _ => format!("{file} and {}: {note}", count(others, "other file")),
        });
        rows.notes.splice(..0, told);
        if rows.is_sample() {
            *sampled() = Some((wanted.used.to_vec(), rows.clone()));
        }
        Ok(rows)
    }

    fn read_one(
        &self,
        file: &File,
        index: usize,
        wanted: Wanted,
        collector: &mut Collector,
    ) -> Result<()> {
        let alone = self.others.is_empty();
        let place =
            |&column: &usize| if index == 0 { Ok(column) } else { self.place_in(file, column) };
        if index > 0 {
            self.check_columns(file)?;
        }
        let used = wanted.used.iter().map(place).collect::<Result<Vec<_>>>()?;
        let name = if alone { String::new() } else { file.name.clone() };
        let part = Part { name, lines: file.text().is_some_and(Text::has_lines) };
        collector.begin(part, file.stamp.clone());
        let precedent =
            |own| self.convention(wanted.used[used.iter().position(|&place| place == own)?]);
        file.read(&used, wanted.by.as_ref().map(place).transpose()?, &precedent, &mut |batch| {
            let done = (index as f64 + batch.done) / (1 + self.others.len()) as f64;
            let observer = self.reading.observer.as_ref();
            if observer.is_some_and(|observer| observer(Sweep { pass: 0, done }).is_break()) {
                refuse!("the reading was interrupted");
            }
            collector.take(Batch { done, ..batch })
        })?;
        // A small file on its own may have been typed, with its last line left open.
        if (!alone || collector.has_spilled()) && file.text().is_some_and(Text::looks_cut) {
            refuse!(
                "{} seems cut short: its last line has no end, and is shorter than those before it; \
                 if it is whole, add a line end",
                file.name
            );
        }
        Ok(())
    }

    fn convention(&self, column: usize) -> Option<usize> {
        let proven = |file: &File| file.text()?.convention(self.place_in(file, column).ok()?);
        let in_others =
            || self.others.iter().find_map(|path| proven(&File::open(path, &self.reading).ok()?));
        *self.conventions.get(column)?.get_or_init(|| proven(&self.first).or_else(in_others))
    }

    /// The order of the columns may differ, and so may their letter case.
    fn check_columns(&self, file: &File) -> Result<()> {
        let named = |file: &File| {
            let names = file.names().iter().filter(|name| !name.starts_with('$'));
            let mut names: Vec<String> = names.map(|name| name.to_lowercase()).collect();
            names.sort_unstable();
            names
        };
        let (own, first) = (named(file), named(&self.first));
        if own != first || own.is_empty() && file.names() != self.names() {
            return self.other_columns(file);
        }
        Ok(())
    }

    fn place_in(&self, file: &File, column: usize) -> Result<usize> {
        let (name, names) = (&self.names()[column], file.names());
        let any_case =
            || names.iter().position(|other| other.to_lowercase() == name.to_lowercase());
        let place = names.iter().position(|other| other == name).or_else(any_case);
        place.map_or_else(|| self.other_columns(file), Ok)
    }

    fn other_columns<T>(&self, file: &File) -> Result<T> {
        let [own, first] = [file, &self.first].map(|file| list(file.names()));
        refuse!("{} has the columns {own}, but {} has {first}", file.name, self.first.name)
    }
}
