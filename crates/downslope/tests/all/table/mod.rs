//! Tables, from memory and from files of every kind.

mod cells;
mod formats;
mod fuzz;
mod large;
mod layouts;
mod memory;

use downslope::table::Rows;
use downslope::{Result, Table};

fn open(bytes: impl AsRef<[u8]>) -> Result<Table<'static>> {
    Table::from_reader(bytes.as_ref(), "data")
}

fn indices(table: &Table, names: &[&str]) -> Vec<usize> {
    let index = |name: &&str| match name.strip_prefix('$') {
        Some(number) => number.parse::<usize>().unwrap() - 1,
        None => {
            let found = table.names().iter().position(|other| other == name);
            found.unwrap_or_else(|| panic!("no column {name} in {:?}", table.names()))
        }
    };
    names.iter().map(index).collect()
}

fn rows<'t>(table: &'t Table, names: &[&str]) -> Result<Rows<'t>> {
    table.rows(&indices(table, names), None)
}

fn read(bytes: impl AsRef<[u8]>, names: &[&str]) -> Result<Vec<Vec<f64>>> {
    Ok(rows(&open(bytes)?, names)?.columns.iter().map(|column| column.to_vec()).collect())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
