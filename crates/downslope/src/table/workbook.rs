//! Spreadsheets. A sheet has titles, units and slips just as text has, so it is read as text.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetVisible};

use super::Memory;
use super::content::Content;
use super::text::{Separator, Text};
use crate::error::{Error, Result, refuse};

/// Opens the named sheet, or else the first visible one with rows of numbers, or with anything.
pub fn open(content: &Content, wanted: Option<&str>) -> Result<(Text, Vec<String>)> {
    let mut buffer = Vec::new();
    let bytes = content.window(0..content.len(), &mut buffer);
    let bytes = bytes.map_err(|error| Error::Input(format!("cannot be read: {error}")))?;
    let damaged = |error| Error::Input(format!("this is not a readable workbook ({error})"));
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let names: Vec<_> = sheets.iter().map(|sheet| &sheet.name).collect();
    let candidates = sheets.iter().filter(|sheet| match wanted {
        Some(wanted) => sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    let mut chosen = None;
    for sheet in candidates {
        let cells = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        let is_number = |cell: &Data| matches!(cell, Data::Int(_) | Data::Float(_));
        if cells.rows().filter(|row| row.iter().any(is_number)).nth(1).is_some() {
            chosen = Some((sheet, cells));
            break;
        } else if chosen.as_ref().is_none_or(|(_, earlier): &(_, Range<Data>)| earlier.is_empty()) {
            chosen = Some((sheet, cells));
        }
    }
    let Some((sheet, cells)) = chosen else {
        let wanted = wanted.map_or("visible sheet".to_owned(), |name| format!("sheet {name:?}"));
        refuse!("there is no {wanted}; the sheets are {names:?}");
    };
    let note = (wanted.is_none() && sheets.len() > 1)
        .then(|| format!("sheet {:?} was read, of {names:?}", sheet.name));
    let content = Content::Memory(as_text(&cells).into_bytes());
    Ok((Text::open(content, Some(Separator::Byte(b',')), Memory::default())?, Vec::from_iter(note)))
}

/// One line for each row, so that places keep their numbers.
fn as_text(cells: &Range<Data>) -> String {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        for cell in row {
            write_cell(&mut text, cell).expect("a string takes any text");
            text.push(',');
        }
        text.pop();
        text.push('\n');
    }
    text
}

fn write_cell(text: &mut String, cell: &Data) -> std::fmt::Result {
    match cell {
        Data::String(string) => {
            write!(text, "\"{}\"", string.replace('"', "\"\"").replace(['\n', '\r'], " "))
        }
        // A time of day is stored as a fraction of day zero.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let sign = if time.as_f64() < 0.0 { "-" } else { "" };
            let millis = (time.as_f64().abs() * 86_400_000.0).round() as u64;
            let (minutes, seconds) = (millis / 60_000, (millis % 60_000) as f64 / 1e3);
            write!(text, "{sign}{}:{:02}:{seconds:06.3}", minutes / 60, minutes % 60)
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            write!(text, "{year:04}-{month:02}-{day:02}")?;
            match (hour, minute, second, milli) {
                (0, 0, 0, 0) => Ok(()),
                _ => write!(text, " {hour:02}:{minute:02}:{second:02}.{milli:03}"),
            }
        }
        _ => write!(text, "{cell}"),
    }
}
