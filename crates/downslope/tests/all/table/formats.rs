use std::io::Write;

use downslope::Table;
use flate2::write::GzEncoder;

use super::{assert_refused, read};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn encodings_are_recognised() {
    let text = "\u{feff}Température (°C)\ty\r\n1,5\t2\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let western: Vec<u8> = text.chars().skip(1).map(|c| c as u8).collect();
    let long = text.to_owned() + &"NA\t2\r\n".repeat(50_000);
    let long: Vec<u8> = long.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), little, big, western, long] {
        assert_eq!(read(bytes, &["Température (°C)", "y"]).unwrap(), [[1.5], [2.0]]);
    }
}

#[test]
fn older_encodings_are_told_from_a_few_letters() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    for (encoding, name) in [
        (WINDOWS_1252, "Time (µs)"),
        (WINDOWS_1252, "µg/m³"),
        (WINDOWS_1252, "Größe"),
        (WINDOWS_1252, "± Å"),
        (WINDOWS_1251, "Температура воздуха"),
        (SHIFT_JIS, "センサーの温度データ"),
    ] {
        let text = format!("x;{name}\n1;2\n");
        assert_eq!(super::open(encoding.encode(&text).0).unwrap().names(), ["x", name]);
    }
}

#[test]
fn gzip_is_read_whole_or_not_at_all() {
    let joined = [gzip("x\n1\n"), gzip("2\n")].concat();
    assert_eq!(read(joined, &["x"]).unwrap(), [[1.0, 2.0]]);
    let packed = gzip("x,y\n1,2\n3,4\n");
    for length in 2..packed.len() {
        assert_refused(read(&packed[..length], &["x"]), "damaged or cut short");
    }
}

#[test]
fn a_path_that_is_no_table_is_named() {
    assert_refused(Table::open("absent.csv"), "cannot read absent.csv");
    assert_refused(Table::open("src"), "cannot read src");
    assert_refused(Table::open_sheet("Cargo.toml", "Run 1"), "not a workbook");
}

#[cfg(feature = "xlsx")]
#[test]
fn a_sheet_is_read_like_text() {
    let path = "tests/tables/runs.xlsx";
    let table = Table::open(path).unwrap();
    assert_eq!(table.names(), ["well", "day", "clock", "y"]);
    let rows = table.rows(&[1, 2, 3], Some(0)).unwrap();
    assert_eq!(rows.columns, [&[0.0, 29.0][..], &[90.0, 45_000.0], &[1.234, 0.1 + 0.7]]);
    assert_eq!((rows.skipped, rows.place(1)), (1, "row 7".to_owned()));
    assert_eq!(rows.groups.unwrap().names, ["A, \"1\"", "B"]);
    assert_eq!(rows.notes[0], "sheet \"Run 1\" was read, of [\"About\", \"Run 1\", \"Run 2\"]");

    let second = Table::open_sheet(path, "run 2").unwrap();
    assert_refused(second.rows(&[1], None), "row 3, column \"y\": \"#DIV/0!\" is not a number");
    assert_refused(
        Table::open_sheet(path, "Run 3"),
        "the sheets are [\"About\", \"Run 1\", \"Run 2\"]",
    );
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_columns_of_every_usual_type_and_codec() {
    let table = Table::open("tests/tables/types.parquet").unwrap();
    for (name, expected) in [
        ("double", [0.1, 2.0, -3.5]),
        ("float", [0.5, 2.0, -3.5]),
        ("int", [1.0, 2.0, -3.0]),
        ("unsigned", [1.0, 2.0, 4e9]),
        ("flag", [1.0, 0.0, 1.0]),
        ("decimal", [1.25, 0.1, -300.07]),
        ("digits", [1.234, 2.0, -3.0]),
        ("date", [0.0, 1.0, 29.0]),
        ("stamp", [0.0, 0.25, 60.0]),
        ("clock", [0.0, 90.0, 3600.0]),
    ] {
        let rows = super::rows(&table, &[name]).unwrap();
        assert_eq!((&*rows.columns[0], rows.skipped), (&expected[..], 1), "{name}");
    }
    let well = super::indices(&table, &["well"])[0];
    assert_eq!(table.rows(&[0], Some(well)).unwrap().groups.unwrap().of_row, [0, 1, 0]);
    assert_refused(table.rows(&[well], None), "row 0, column \"well\": \"a\"");
    assert_refused(table.rows(&[well + 1], None), "holds lists");
}
