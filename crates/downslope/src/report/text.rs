//! Numbers, lists and tables as a person reads them.

use std::fmt;

/// `value` to at most `digits` significant digits, with an exponent only when it is far from 1.
pub fn number(value: f64, digits: usize) -> String {
    if value.is_nan() {
        return "undefined".into();
    }
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".into()
    } else if (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// `value`, rounded at the second significant digit of `error`.
pub fn rounded_to(value: f64, error: f64) -> String {
    let power =
        |x: f64| format!("{x:.1e}").split_once('e').and_then(|(_, e)| e.parse::<i32>().ok());
    let size = value.abs().max(error);
    let (Some(top), Some(last)) = (power(size), power(error).map(|power| power - 1)) else {
        return number(value, 10);
    };
    if error == 0.0 || top - last > 12 {
        return number(value, 13);
    }
    let shift = if (1e-4..1e7).contains(&size) { 0 } else { top };
    let text = if last > shift {
        let unit = 10f64.powi(last);
        format!("{:.0}", (value / unit).round() * unit + 0.0)
    } else {
        format!("{:.*}", (shift - last) as usize, value / 10f64.powf(shift.into()))
    };
    let text =
        if text.bytes().all(|byte| b"-0.".contains(&byte)) { text.replace('-', "") } else { text };
    if shift == 0 { text } else { format!("{text}e{shift}") }
}

/// "1 row", "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c". A long list ends with the count of the rest.
pub fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 20;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(MOST).map(|item| item.to_string()).collect();
    if let rest @ 1.. = items.count() {
        shown.push(format!("{rest} more"));
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => "none".into(),
    }
}

/// Writes `rows` in columns: the first aligned to the left, the others to the right.
pub fn table(f: &mut impl fmt::Write, rows: &[Vec<String>]) -> fmt::Result {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    for row in rows {
        let mut line = String::new();
        for (index, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width - cell.chars().count());
            // A label from a file must not steer the terminal.
            let cell = cell.replace(char::is_control, " ");
            line += &if index == 0 { cell + &padding } else { format!("  {padding}{cell}") };
        }
        writeln!(f, "  {}", line.trim_end())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_rounded_to_their_error() {
        assert_eq!(rounded_to(238.94212918, 2.7070075241), "238.9");
        assert_eq!(rounded_to(2.7070075241, 2.7070075241), "2.7");
        assert_eq!(rounded_to(5.5015643181e-4, 7.2668688436e-6), "0.0005502");
        assert_eq!(rounded_to(3.036345e-19, 2.2182e-21), "3.036e-19");
        assert_eq!(rounded_to(-7086428.84, 94561.87), "-7086000");
        assert_eq!(rounded_to(1.23456, 0.0996), "1.23");
        assert_eq!(rounded_to(-1e-9, 0.006), "0.0000");
        assert_eq!(rounded_to(2.0, 0.0), "2");
        assert_eq!(rounded_to(2.5, f64::NAN), "2.5");
    }
}
