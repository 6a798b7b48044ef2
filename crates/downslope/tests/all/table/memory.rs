use std::borrow::Cow;

use downslope::Table;
use downslope::table::Labels;

use super::{assert_refused, open};

#[test]
fn clean_columns_are_borrowed_in_the_order_asked() {
    fn shareable(_: &(impl Send + Sync)) {}
    let (x, y) = ([1.0, 2.0], [3.0, 4.0]);
    let table = Table::new().column("x", &x[..]).column("y", &y[..]);
    shareable(&table);
    let rows = table.rows(&[1, 0], None).unwrap();
    assert!(matches!(rows.columns[0], Cow::Borrowed(values) if std::ptr::eq(values, &y)));
    assert_eq!(*rows.columns[1], x);
    assert_eq!(table.rows(&[], None).unwrap().len(), 2);
}

#[test]
fn rows_with_gaps_are_dropped_and_the_rest_keep_their_places() {
    let table = Table::new()
        .column("x", vec![f64::NAN, 1.0, 2.0, f64::NAN, 4.0])
        .labels("g", ["gone", "a", "", "a", "b"].into_iter().collect());
    let rows = table.rows(&[0], Some(1)).unwrap();
    assert_eq!((&*rows.columns[0], rows.skipped), (&[1.0, 4.0][..], 3));
    assert_eq!([rows.place(0), rows.place(1)], ["row 1", "row 4"]);
    let groups = rows.groups.unwrap();
    assert_eq!(groups.names, ["gone", "a", "b"]);
    assert_eq!(groups.of_row, [1, 2]);
    assert!(table.all_rows(&[0]).unwrap().columns[0][3].is_nan());
}

#[test]
fn an_infinity_is_found_wherever_it_is() {
    for (len, row) in [(1, 0), (16, 15), (17, 16), (600_001, 300_000), (600_001, 600_000)] {
        let mut values = vec![f64::MAX; len];
        values[row] = f64::NEG_INFINITY;
        let table = Table::new().column("x", values);
        assert_refused(table.rows(&[0], None), &format!("row {row}, column \"x\""));
    }
}

#[test]
fn columns_that_cannot_be_used_are_refused() {
    let table = Table::new()
        .column("x", vec![1.0, 2.0])
        .column("y", vec![1.0])
        .labels("g", Labels::from(&[1_i64, 2][..]));
    assert_refused(table.rows(&[0, 1], None), "\"y\" has 1 rows, but \"x\" has 2");
    assert_refused(table.rows(&[2], None), "holds labels");
    assert_refused(table.rows(&[3], None), "no column $4");
}

#[test]
fn every_kind_of_label_gives_the_same_groups() {
    let mut random = fastrand::Rng::with_seed(1);
    let runs = (0..200).flat_map(|_| vec![random.i64(-5..5); random.usize(1..30)]);
    let wholes: Vec<i64> = runs.collect();
    let floats: Vec<f64> = wholes.iter().map(|&whole| whole as f64).collect();
    let texts: Vec<String> = wholes.iter().map(i64::to_string).collect();
    let labels = Labels::from(&wholes[..]);
    assert!(labels.of_row.iter().map(|&group| &labels.names[group as usize]).eq(&texts));
    assert_eq!(labels, Labels::from(&floats[..]));
    assert_eq!(labels, texts.iter().map(String::as_str).collect());
    assert_eq!(Labels::from(&[0.0, f64::NAN, -0.0][..]).of_row, [0, Labels::MISSING, 0]);
}

#[test]
fn a_column_can_be_added_to_a_file() {
    let table = open("x,y\n1,2\n3,4\n").unwrap().column("w", vec![5.0, 6.0]);
    let rows = table.rows(&[1, 2, 0], None).unwrap();
    assert_eq!(rows.columns, [&[2.0, 4.0][..], &[5.0, 6.0], &[1.0, 3.0]]);
}
