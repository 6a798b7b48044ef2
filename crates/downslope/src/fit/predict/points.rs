//! A small table, typed on one line.

use crate::Table;
use crate::error::{Result, refuse};
use crate::report::text::count;

const MOST_POINTS: usize = 1_000_000;

/// Reads `x=1,2,5`, `x=0:10:0.5` or `conc=1,2,state=treated`. A single value stands for every row.
///
/// ```
/// let table = downslope::fit::points("t=0:1:0.5,state=warm")?;
/// assert_eq!(table.all_rows(&[0])?.columns[0][..], [0.0, 0.5, 1.0]);
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn points(text: &str) -> Result<Table<'static>> {
    let mut columns: Vec<(&str, Vec<String>)> = Vec::new();
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let value = item.split_once('=').map_or(item, |(name, value)| {
            columns.push((name.trim().trim_matches('`'), Vec::new()));
            value.trim()
        });
        let Some((_, values)) = columns.last_mut() else {
            refuse!("`{item}` has no name; write a column and its values, as in x=1,2,5");
        };
        match value.split(':').map(number).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[from, to, step]) => {
                let steps = ((to - from) / step + 1e-9).floor();
                if !(0.0..MOST_POINTS.saturating_sub(values.len()) as f64).contains(&steps) {
                    refuse!("`{value}` must lead from:to:step in at most {MOST_POINTS} points");
                }
                values.extend(
                    (0..=steps as usize).map(|turn| format!("{:.14e}", from + turn as f64 * step)),
                );
            }
            Some([_, _]) => refuse!("`{value}` has no step; write from:to:step"),
            _ => values.push(value.into()),
        }
    }
    let Some(rows) = columns.iter().map(|(_, values)| values.len()).max() else {
        refuse!("no points are given; write a column and its values, as in x=1,2,5");
    };
    let mut table = Table::new();
    for (name, values) in &columns {
        if values.len() != rows && values.len() != 1 {
            refuse!("{name} has {}, and another column has {rows}", count(values.len(), "value"));
        }
        let texts = || values.iter().map(String::as_str).cycle().take(rows);
        table = match texts().map(number).collect::<Option<Vec<f64>>>() {
            Some(numbers) => table.column(*name, numbers),
            None => table.labels(*name, texts().collect()),
        };
    }
    Ok(table)
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
