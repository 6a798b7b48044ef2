//! Tables that are parsed in several stretches, from disk and from a stream.

use std::fmt::Write;
use std::io::{Read, repeat};

use downslope::Table;
use downslope::table::{MAX_COLUMNS, MAX_LINE_BYTES};

use super::{assert_refused, open, read};

#[test]
fn stretches_join_up_whatever_lies_across_their_edges() {
    for (seed, end) in [(1, "\n"), (2, "\r\n"), (3, "\r")] {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut text, mut line, mut expected) = (format!("x,note,g{end}"), 2, Vec::new());
        while text.len() < 3 << 20 {
            let (x, group) = (random.f64(), format!("é{}", random.u8(..40)));
            // The quoted lines look like rows, to mislead a stretch that starts among them.
            let inner = match random.u32(..3000) {
                0 => random.usize(..60_000),
                1..1000 => random.usize(..8),
                _ => 0,
            };
            write!(text, "{x},\"{}\",{group}{end}", format!("7,a,b{end}").repeat(inner)).unwrap();
            expected.push((x, group, format!("line {line}")));
            let blank = usize::from(random.u8(..50) == 0);
            text += &end.repeat(blank);
            line += 1 + inner + blank;
        }
        let path = format!("{}/stretches-{seed}.csv", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &text).unwrap();
        for table in [Table::open(&path).unwrap(), open(&text).unwrap()] {
            let rows = table.rows(&[0], Some(2)).unwrap();
            let groups = rows.groups.as_ref().unwrap();
            let name = |row: usize| groups.names[groups.of_row[row] as usize].clone();
            let found =
                (0..rows.len()).map(|row| (rows.columns[0][row], name(row), rows.place(row)));
            assert!(found.eq(expected.iter().cloned()), "seed {seed}");
        }
        assert_refused(read(text + "oops,,", &["x"]), &format!("line {line}, column \"x\""));
    }
}

#[test]
fn the_first_of_several_faults_is_reported() {
    let stretch = "1,2\n".repeat(100_000);
    let text = format!("x,y\n{stretch}1,first\n{stretch}1,second\n{stretch}");
    assert_refused(read(text, &["y"]), "line 100002, column \"y\": \"first\"");
}

#[test]
fn a_late_cell_can_decide_how_earlier_ones_are_read() {
    let text = format!("x;y\n{}{}1;0,5\n", "1;7\n".repeat(80_000), "1;1.234\n".repeat(40_000));
    let y = &read(text, &["y"]).unwrap()[0];
    assert_eq!([y[0], y[80_000], y[120_000]], [7.0, 1234.0, 0.5]);
}

#[test]
fn a_late_byte_can_decide_the_encoding() {
    let text = [b"x,g\n", &b"1,a\n".repeat(100_000)[..], b"2,Z\xfcrich\n"].concat();
    let table = open(text).unwrap();
    assert_eq!(table.rows(&[0], Some(1)).unwrap().groups.unwrap().names, ["a", "Zürich"]);
}

#[test]
fn a_long_preamble_is_passed() {
    let text = "# a remark about the instrument\n".repeat(5000) + "x,y\n1,2\n";
    assert_eq!(read(text, &["y"]).unwrap(), [[2.0]]);
}

#[test]
fn limits_are_kept() {
    let with_line = |before: usize, length: usize| {
        format!("x,y\r\n{}1,{}\r\n3,4\r\n", "1,2\r\n".repeat(before), "a".repeat(length))
    };
    for before in [1, 100_000] {
        assert_eq!(
            read(with_line(before, MAX_LINE_BYTES - 4), &["x"]).unwrap()[0].len(),
            before + 2
        );
        let message = format!("line {}: longer than the limit of 4 MiB", before + 2);
        assert_refused(read(with_line(before, MAX_LINE_BYTES), &["x"]), &message);
        assert_refused(read(with_line(before, 3 * MAX_LINE_BYTES), &["x"]), &message);
    }
    let endless = b"x\n".chain(repeat(b'1'));
    assert_refused(Table::from_reader(endless, "data"), "line 2: longer than the limit");
    assert_refused(open("1,".repeat(MAX_COLUMNS) + "1"), "more columns than the limit");
}
