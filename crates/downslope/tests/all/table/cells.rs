use super::{assert_refused, open, read, rows};

#[test]
fn the_table_decides_between_thousands_and_decimals() {
    for (text, expected) in [
        ("x,y\n1,1.234\n2,2.468\n", [1.234, 2.468]),
        ("x\ty\n1\t1.234\n2\t2.468\n", [1.234, 2.468]),
        ("x;y\n1;1,234\n2;0,468\n", [1.234, 0.468]),
        ("x;y\n1;1,234\n2;2,468.5\n", [1234.0, 2468.5]),
        ("x;y\n1;1.234\n2;1.000.000\n", [1234.0, 1e6]),
        ("x;y\n1;1.234\n2,5;2.468\n", [1234.0, 2468.0]),
        ("x;y\n1;1.234\n2.5;2.468\n", [1.234, 2.468]),
        ("x,y\n1,\"1,234\"\n2.5,7\n", [1234.0, 7.0]),
        ("x;y\n0.5;1,5\n1.5;2,468\n", [1.5, 2.468]),
        ("x;y\n1;1 234,5\n2;-1,5E-3\n", [1234.5, -1.5e-3]),
    ] {
        assert_eq!(read(text, &["y"]).expect(text), [expected], "{text}");
    }
}

#[test]
fn a_doubtful_number_is_refused() {
    for (text, message) in [
        ("x;y\n1;7\n2;1,234\n", "line 3, column \"y\": \"1,234\" could be 1234 or 1.234"),
        ("x;y\n1;1.234\n2;950\n", "line 2, column \"y\": \"1.234\" could be"),
        ("x\ty\n1\t1.200\n2\t950\n", "line 2, column \"y\": \"1.200\" could be"),
        ("x,y\n1,\"1,234\"\n", "write this cell as 1,2340"),
        ("x;y\n1;0.5\n2;1,5\n", "line 3, column \"y\": \"1,5\" is not a number in a column with"),
        ("x;y\n1;0,5\n2;1.5\n", "line 3, column \"y\": \"1.5\" is not a number in a column with"),
    ] {
        assert_refused(read(text, &["y"]), message);
    }
    for cell in ["1 23", "1,23,4", "--1", "1-", "(1)", "1e", ".", "-", "0x10", "5%", "1d2", "1_0"] {
        assert_refused(read(format!("x;y\n1;1\n2;2\n3;{cell}\n"), &["y"]), "line 4, column \"y\"");
    }
}

#[test]
fn numbers_come_back_to_the_last_bit() {
    let mut random = fastrand::Rng::with_seed(2);
    let bits = std::iter::repeat_with(|| f64::from_bits(random.u64(..)));
    let values: Vec<f64> = bits.filter(|value| value.is_finite()).take(2000).collect();
    let text: String = values.iter().map(|value| format!("{value:e};{value}\n")).collect();
    for text in [text.replace('.', ","), text] {
        assert_eq!(read(text, &["$1", "$2"]).unwrap(), [&values[..]; 2]);
    }
}

#[test]
fn decimals_of_every_length_round_as_the_standard_library_does() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut cells = vec!["0.5".to_owned(), "-0.0".to_owned(), "9999999.999999999999".to_owned()];
    for _ in 0..100_000 {
        let alphabet = random.choice(["0123456789", "0123456789", "09", "0000001", "9"]).unwrap();
        let (whole, places) = (random.usize(1..11), random.usize(..27));
        let mut digits = |count| {
            (0..count).map(|_| random.choice(alphabet.bytes()).unwrap() as char).collect::<String>()
        };
        let cell = format!("{}.{}", digits(whole), digits(places));
        cells.push(if random.bool() { format!("-{cell}") } else { cell });
        // Just beside the middle of two doubles, where a short cut would round wrongly.
        let middle = u128::from(random.u64(1 << 52..1 << 53)) * 2 + 1;
        let near = ((middle * 10_u128.pow(18)) >> 53) + u128::from(random.bool());
        cells.push(format!("1.{}", &near.to_string()[1..]));
    }
    let found = read(cells.join("\n"), &["$1"]).unwrap().remove(0);
    assert_eq!(found.len(), cells.len());
    for (cell, value) in cells.iter().zip(found) {
        assert_eq!(value.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{cell}");
    }
}

fn times(cells: &[&str]) -> String {
    cells.iter().fold("t;y\n".to_owned(), |text, cell| format!("{text}{cell};1\n"))
}

#[test]
fn dates_count_from_the_earliest_in_a_unit_that_suits() {
    let days = "days since 2024-02-01";
    for (cells, expected, note) in [
        (["2024-03-13", "2024-02-01"], [41.0, 0.0], days),
        (["01/02/2024", "13/03/2024"], [0.0, 41.0], days),
        (["2/1/24", "3/13/24"], [0.0, 41.0], days),
        (["01.02.2024", "02.02.2024"], [0.0, 1.0], days),
        (["2024/2/1", "2024/3/13"], [0.0, 41.0], days),
        (["1-Feb-24", "13 March 2024"], [0.0, 41.0], days),
        (["Feb 1, 2024", "Mar 2024"], [0.0, 29.0], days),
        (["2024-02", "2024-03"], [0.0, 29.0], days),
        (["2024-02-01 00:00", "2024-02-11T12:00:00"], [0.0, 10.5], days),
        (["2/1/2024 12:00 AM", "2/13/2024 6:00:00 PM"], [0.0, 12.75], days),
        (["2024-02-01 23:00", "2024-02-02 5:30"], [0.0, 6.5], "hours since 2024-02-01 23:00:00"),
        (
            ["2024-03-31T01:30+01:00", "2024-03-31 03:00:00 +0200"],
            [0.0, 30.0],
            "minutes since 2024-03-31 00:30:00 UTC",
        ),
        (
            ["2024-02-01 09:00:00.5", "2024-02-01 09:00:00.500001"],
            [0.0, 1e-6],
            "seconds since 2024-02-01 09:00:00.5",
        ),
        (["0:01:30", "25:00:00,5"], [90.0, 90_000.5], "seconds since 00:00:00"),
        (["1:30", "01:02.5"], [5400.0, 62.5], "seconds since 00:00:00"),
    ] {
        let table = open(times(&cells)).unwrap();
        let rows = rows(&table, &["t"]).unwrap_or_else(|error| panic!("{cells:?}: {error}"));
        assert_eq!(*rows.columns[0], expected, "{cells:?}");
        assert!(
            rows.notes[0].starts_with(&format!("column \"t\" is in {note}")),
            "{:?}",
            rows.notes
        );
    }
}

#[test]
fn a_doubtful_date_is_refused() {
    for (cells, message) in [
        (["01/01/2024", "01/02/2024"], "line 3, column \"t\": \"01/02/2024\" could have the day"),
        (["13/01/2024", "01/13/2024"], "line 3, column \"t\": \"01/13/2024\" is not a date in"),
        (["2024-02-28", "2024-02-30"], "line 3"),
        (["2024-02-28", "45351"], "line 3"),
        (["45351", "2024-02-28"], "line 3"),
        (["2024-02-28 10:00Z", "2024-02-28 11:00"], "line 3"),
        (["24-02-28", "24-02-29"], "line 2"),
    ] {
        assert_refused(read(times(&cells), &["t"]), message);
    }
}

#[test]
fn a_second_table_can_share_the_first_ones_time_scale() {
    let first = open(times(&["2024-02-01 06:00", "2024-02-01 18:00"])).unwrap();
    let scales = first.rows(&[0], None).unwrap().time_scales;
    let second = open(times(&["2024-02-03", "NA", "2024-02-01"])).unwrap();
    let later = second.all_rows_on(&[0], &scales).unwrap();
    assert_eq!(format!("{:?}", later.columns[0]), "[42.0, NaN, -6.0]");
    assert_refused(second.all_rows_on(&[0], &[]), "holds dates or times");
}
