//! Damaged files must give a table or a message. `FUZZ_ROUNDS` lengthens the run.

use fastrand::Rng;

use super::{open, read, rows};

const SEEDS: [&str; 7] = [
    "x,y,g\n1,0.5,a\n2,-1.25,\"b,\nc\"\n3,1e3,a\n",
    "Title;;\r\n\r\nt;y;n\r\ns;mV;-\r\n01.02.2024 10:30;1.234,5;1 000\r\n13.02.2024 11:00;NA;2\r\n",
    "# x y (m)\n 1  2.5D+01\n 2  −3\n",
    "\"a\" \"b\"\n\"1\" 1 2\n\"2\" 3 4\n",
    "t\ty\n1/13/24 1:00 PM\t1\n2024-02-01T00:00:00.5+01:00\t2\n3 Feb 2024\t3\n",
    "| a | b |\n|---|---|\n| 0:01:30 | 1,234 |\n| 25:00 | 2 |\n| Total | 3 |\n",
    ",0,1\n0,1,2\n#1,2,3\n1,3,4\n",
];

const SCRAPS: [&str; 24] = [
    "\"", "\"\"", ",", ";", "\t", " ", "  ", "\n", "\r", "\r\n", "#", ".", "-", ":", "/", "e", "é",
    "\u{feff}", "\0", "NA", "9999", "0", "%", "\u{a0}",
];

fn rounds(usual: u64) -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn mutate(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.usize(1..8) {
        let from = random.usize(..=bytes.len());
        let to = bytes.len().min(from + random.usize(..12));
        match random.u8(..10) {
            0..5 => drop(bytes.splice(from..from, random.choice(SCRAPS).unwrap().bytes())),
            5..7 => drop(bytes.drain(from..to)),
            7 => drop(bytes.splice(from..from, bytes[from..to].to_vec())),
            8 => drop(bytes.splice(from..to.min(from + 1), [random.u8(..)])),
            _ => bytes.truncate(from),
        }
    }
    bytes
}

fn check(bytes: &[u8]) {
    let Ok(table) = open(bytes) else { return };
    for column in 0..table.names().len() {
        let Ok(rows) = table.rows(&[column], Some(0)) else { continue };
        assert!(rows.columns[0].iter().all(|value| value.is_finite()));
        assert_eq!(rows.columns[0].len(), rows.len());
        assert_eq!(rows.groups.as_ref().unwrap().of_row.len(), rows.len());
        assert_eq!(table.all_rows(&[column]).unwrap().len(), rows.len() + rows.skipped);
    }
}

#[test]
fn damaged_text_never_panics() {
    for round in 0..rounds(20_000) {
        let random = &mut Rng::with_seed(round);
        let bytes = mutate(random.choice(SEEDS).unwrap().as_bytes(), random);
        let outcome = std::panic::catch_unwind(|| check(&bytes));
        assert!(outcome.is_ok(), "round {round}: {}", bytes.escape_ascii());
    }
}

#[test]
fn damaged_binary_files_never_panic() {
    for name in ["runs.xlsx", "types.parquet"] {
        let original = std::fs::read(format!("tests/tables/{name}")).unwrap();
        for round in 0..rounds(20_000) / 20 {
            let (random, mut bytes) = (&mut Rng::with_seed(round), original.clone());
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..original.len())] = random.u8(..);
            }
            assert!(std::panic::catch_unwind(|| check(&bytes)).is_ok(), "{name}, round {round}");
        }
    }
}

/// Whatever the separator, preamble and header, a table comes back exactly, and a spoilt cell
/// is reported on its line.
#[test]
fn generated_tables_come_back_or_name_the_spoilt_line() {
    for round in 0..rounds(20_000) / 5 {
        let random = &mut Rng::with_seed(round);
        let separator = random.choice([",", ", ", ";", "\t", " ", "   ", "|"]).unwrap();
        let mark = if !separator.contains(',') && random.bool() { "," } else { "." };
        let (width, length) = (random.usize(2..5), random.usize(3..20));
        let mut value = || f64::from(random.i32(-40_000..40_000)) / 4.0;
        let columns: Vec<Vec<f64>> =
            (0..width).map(|_| (0..length).map(|_| value()).collect()).collect();
        let cell = |column: &Vec<f64>, row: usize| column[row].to_string().replace('.', mark);
        let mut cells: Vec<Vec<String>> =
            (0..length).map(|row| columns.iter().map(|c| cell(c, row)).collect()).collect();

        let preambles =
            ["", "Results\n\n", "# by hand, 5 May\n", "Run 12 of the long series, part 3 of 4\n"];
        let mut top = random.choice(preambles).unwrap().to_owned();
        if random.bool() {
            top += &(["x", "y", "z", "w"][..width].join(separator) + "\n");
        }
        let write = |cells: &[Vec<String>]| {
            cells.iter().fold(top.clone(), |text, row| text + &row.join(separator) + "\n")
        };
        let names = &["$1", "$2", "$3", "$4"][..width];
        let text = write(&cells);
        assert_eq!(read(&text, names).expect(&text), columns, "{text}");

        let row = random.usize(..length);
        cells[row][random.usize(..width)] =
            random.choice(["1x", "oops", "#REF!", "<5"]).unwrap().into();
        let (text, line) = (write(&cells), top.lines().count() + row + 1);
        let table = open(&text).expect(&text);
        match rows(&table, names) {
            Err(error) => {
                assert!(error.to_string().contains(&format!("line {line},")), "{error}\n{text}")
            }
            // A first row of `oops,20,30` has the very form of a header of wavelengths or years.
            Ok(rows) => {
                assert_eq!(table.names()[0], "oops", "{text}");
                assert_eq!(rows.notes, [format!("line {line} was read as the header")]);
            }
        }
    }
}
