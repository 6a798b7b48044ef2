//! The tables that a request can name. A name is looked up here, and never on disk.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use downslope::{Result, Table};

const MOST_KEPT: usize = 4;

type Entry = (String, Arc<Table<'static>>);

#[derive(Default)]
pub struct Tables {
    /// From the command line.
    given: Option<Entry>,
    /// From the page, newest first.
    sent: Mutex<VecDeque<Entry>>,
}

impl Tables {
    pub fn with(name: &str, table: Table<'static>) -> Tables {
        Tables { given: Some((name.into(), table.into())), ..Tables::default() }
    }

    /// Keeps a table that the page sent, and returns its columns.
    pub fn add(&self, name: &str, bytes: &[u8]) -> Result<Vec<String>> {
        // Its size when unpacked would have no bound.
        if bytes.starts_with(&[0x1f, 0x8b]) {
            refuse!("unpack `{name}` first, or name it on the command line");
        }
        let table = Table::from_reader(bytes, name)?;
        let columns = table.names().to_vec();
        let mut sent = self.sent.lock().expect("nothing panics under this lock");
        sent.push_front((name.into(), table.into()));
        sent.truncate(MOST_KEPT);
        Ok(columns)
    }

    pub fn get(&self, name: &str) -> Result<Arc<Table<'static>>> {
        let sent = self.sent.lock().expect("nothing panics under this lock");
        match sent.iter().chain(&self.given).find(|entry| entry.0 == name) {
            Some((_, table)) => Ok(table.clone()),
            None => refuse!("the server does not hold `{name}`; drop that file on the page"),
        }
    }
}
