use super::{assert_refused, open, read, rows};

const XY: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [0.5, -1.25, 1e3]];

#[test]
fn one_table_saved_in_many_ways() {
    for text in [
        "x,y\n1,0.5\n2,-1.25\n3,1e3",
        "\u{feff}x,y\r\n1,0.5\r\n2,-1.25\r\n3,1000\r\n\r\n\u{1a}",
        "x,y\r1,0.5\r2,-1.25\r3,1000\r",
        " x , y \n 1 , .5 \n\n  \n+2, −1.25\n,\n3., 1.0D+03\n",
        "\"x\",\"y\"\n\"1\",\"0.5\"\n\"2\",\"-1.25\"\n\"3\", \"1,000\"\n",
        "x,y\n1,\"0,5\"\n2,\"-1,25\"\n3,1000\n",
        "sep=;\nx;y\n1;0,5\n2;-1,25\n3;1.000\n",
        "x;y;\n1;0.5;\n2;-1.25;\n3;1'000;\n;;\n",
        "x,y\n1,0.5,\n2,-1.25,\n3,1000,\n",
        "x\ty\n1\t0,5\n2\t-1,25\n3\t1\u{a0}000\n",
        "x\t\ty\n1\t\t0.5\n2\t-1.25\n3\t\t1000\n",
        "x y\n1 0,5\n2 -1,25\n3 1000\n",
        "   x       y\n  --  ------\n   1     0.5\n   2   -1.25 \n   3    1000\n",
        "town  x  y\nNew York  1  0.5\nRome  2  -1.25\nSan Luis Potosi  3  1000\n",
        "# made on 2024-01-05\n# x y\n1 0.5\n2 -1.25\n#2.5 7\n3 1000\n",
        "# x,y\n1,0.5\n2,-1.25\n3,1000\n",
        "#x,y\n1,0.5\n2,-1.25\n3,1000\n",
        "Model: 2 parameters\n b1 = 500 250\n\nData:  x   y\n  1  0.5\n  2  -1.25\n  3  1000\n",
        "```\n| x | y |\n|---|--:|\n| 1 | 0.5 |\n| 2 | -1.25 |\n| 3 | 1000 |\n```\n",
        "Run 7,\n,\nTemperature,25\nx,y\n1,0.5\n2,-1.25\n3,1000\n",
        "Run 7, Tuesday\nx,y\n1,0.5\n2,-1.25\n3,1000\n",
        "Date,2024-01-05,\nRange,0,\nid,x,y\na,1,0.5\nb,2,-1.25\nc,3,1000\n",
        "Inputs,,Outputs\nid,x,y\n,s,mV\na,1,0.5\nb,2,-1.25\nc,3,1000\n",
        "x,y\n(furlongs),-\n1,0.5\n2,-1.25\n3,1000\n",
        "x,y\n°C,1/s\n1,0.5\n2,-1.25\n3,1000\n",
        "x,y,note\n1,0.5,\"a \"\"b\"\",\nc\"\n2,-1.25\n3,1000,5\" nail\n",
        "note,x,y\n\"open,1,0.5\nplain,2,-1.25\n\"again,3,1000\n",
        "id,x,y\n#1,1,0.5\n#2,2,-1.25\n#3,3,1000\n",
        "id,x,y\na,1,0.5\n#2,2,-1.25\n# a comment, with, commas\nc,3,1000\n",
        ",x,y\n0,1,0.5\n1,2,-1.25\n2,3,1000\n",
        "\"x\" \"y\"\n\"1\" 1 0.5\n\"2\" 2 -1.25\n\"3\" 3 1000\n",
        "x,y,450\n1,0.5,7\n2,-1.25,8\n3,1000,9\n",
        "x,y,450nm\n1,0.5,7\n2,-1.25,8\n3,1000,9\n",
        "x,y,z,z\n1,0.5,1;2;3,\n2,-1.25,4;5;6,\n3,1000,7;8;9,\n",
    ] {
        assert_eq!(read(text, &["x", "y"]).expect(text), XY, "{text}");
    }
}

#[test]
fn without_a_header_columns_are_numbered() {
    for text in [
        "1,0.5\n2,-1.25\n3,1000\n",
        "1;0,5\n2;-1,25\n3;1000\n",
        "1 0,5\n2 -1,25\n3 1000\n",
        "# my data\n1, 0.5\n2, -1.25\n3, 1000\n",
        "Results\n\n1,0.5\n2,-1.25\n3,1000\n",
        "Run 12, part 3\n1\t0,5\n2\t-1,25\n3\t1000\n",
        "# by hand, 5 May\n1;0,5\n2;-1,25\n3;1000\n",
        "Results of run 12\n1 0.5\n2 -1.25\n3 1000\n",
    ] {
        assert_eq!(open(text).unwrap().names(), ["$1", "$2"], "{text}");
        assert_eq!(read(text, &["$1", "$2"]).expect(text), XY, "{text}");
    }
}

#[test]
fn names_are_found() {
    for (text, names) in [
        ("Time (s) Signal [mV]\n1 2\n", &["Time (s)", "Signal [mV]"][..]),
        ("Body mass   Heart rate\n1 2\n", &["Body mass", "Heart rate"]),
        ("Body mass\n1.5\n2\n", &["Body mass"]),
        ("x\n1,5\n2,5\n", &["x"]),
        ("t, s;U, V\n1,5;2,5\n", &["t, s", "U, V"]),
        ("Title\nt,V\n1,2\n", &["t", "V"]),
        ("\"a\nb\",\"c \"\"d\"\"\"\n1,2\n", &["a b", "c \"d\""]),
        ("time,1,10,100\n0,0.2,0.4,0.5\n", &["time", "1", "10", "100"]),
        (",0,1\n0,0.2,0.4\n1,0.3,0.5\n", &["$1", "0", "1"]),
        ("1st,2nd\n1,2\n", &["1st", "2nd"]),
        ("#,x,y\n1,2,3\n", &["$1", "x", "y"]),
        ("x,y,\n1,2,3\n", &["x", "y", "$3"]),
        ("x;y\n", &["x", "y"]),
        ("PAR1,y\n1,2\n", &["PAR1", "y"]),
    ] {
        assert_eq!(open(text).unwrap().names(), names, "{text}");
    }
}

#[test]
fn a_slip_is_never_taken_for_a_title_or_a_footer() {
    for (text, message) in [
        ("x,y\noops,1\n2,3\n4,5\n", "data: line 2, column \"x\": \"oops\" is not a number"),
        ("x,y\n1,oops\n2,3\n4,5\n", "line 2, column \"y\""),
        ("x,y\n1.2.3,oops\n2,3\n4,5\n", "line 2, column \"x\""),
        ("x,y\nERR,ERR\n2,3\n4,5\n", "line 2, column \"x\""),
        ("x,y\n#DIV/0!,1\n2,3\n4,5\n", "line 2, column \"x\""),
        ("x,y\n1,2\n3,4\n5,6x\n", "line 4, column \"y\""),
        ("x,y\n1,2\n3,4\nThe end\n", "line 4, column \"x\""),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3, column \"x\""),
        ("x,y\n1,2\n3,inf\n", "line 3, column \"y\": \"inf\""),
        ("x,y\n1,2\n3,1e999\n", "line 3, column \"y\": \"1e999\""),
        ("x,y\n1,2\n3,\u{1b}[2J\n", "\"\\u{1b}[2J\""),
        ("oops,1\n2,3\n4,5\n", "line 1, column \"$1\""),
        ("oops 1\n2 3\n4 5\n", "line 1, column \"$1\""),
        ("1 oops\n2 3\n4 5\n", "line 1, column \"$2\""),
        ("x y\nabout 1 2\n2 3\n4 5\n", "line 2: 3 cells in a table of 2 columns"),
        ("x y\n1 2\n3\n4 5\n", "line 3: 1 cell in a table of 2 columns"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "line 2: 4 cells in a table of 2 columns"),
        ("x,y\n1,2\n3,1,000\n4,5\n", "line 3: 3 cells"),
        ("x,y,id\n1,2,\"a\r\nb\"\n3,?,c\n", "line 4, column \"y\""),
        ("x,x\n1,2\n", "columns 1 and 2 are both called \"x\""),
        ("x,y\n,oops\n1,2\n2,3\n", "line 2, column \"y\""),
        ("x,y\n1,2\n3,4\n\nx,y,z\n1,2,3\n4,5,6\n", "line 5 starts a second table"),
        ("x\0,\0y\0\n\x001\0,\x002\0\n\0", "not text"),
        ("oops|-1,75\n-4,75|-7\n-3,5|-2\n6,5|5\n", "line 1, column \"$1\""),
        ("8,7 -6,5\noops -5,5\n8,7 9,2\n5,5 -4,5\n", "line 2, column \"$1\""),
        ("", "no table"),
        ("x\0,\0y\0\n\0", "not text"),
    ] {
        assert_refused(read(text, &["$1", "$2"]), message);
    }
    assert_refused(read("id,y\na,ERR\nb,2\nc,3\n", &["y"]), "line 2, column \"y\"");
    let total = "id,x,y\na,1,2\nb,3,4\nTotal,4,6\n";
    assert_refused(read(total, &["x", "y"]), "line 4: \"Total\" looks like a summary");
}

#[test]
fn missing_cells_are_counted_only_in_used_columns() {
    let table = open("x,y,z\nNA,1,\n1,2,?\n\n2,,\n#N/A,3,\n3,NaN,\n4,5\n6\n").unwrap();
    let rows = rows(&table, &["x", "y"]).unwrap();
    assert_eq!((rows.len(), rows.skipped), (2, 5));
    assert_eq!([rows.place(0), rows.place(1)], ["line 3", "line 8"]);
    assert_eq!(table.all_rows(&[0, 1]).unwrap().len(), 7);
    assert_eq!(table.rows(&[], None).unwrap().len(), 7);
}

#[test]
fn lines_passed_over_are_noted() {
    let notes = |text| rows(&open(text).unwrap(), &["x"]).unwrap().notes;
    assert_eq!(notes("x,y\ns,mV\n1,2\n"), ["line 2 was read as units: \"s,mV\""]);
    assert_eq!(notes("x,450,520\n1,2,3\n"), ["line 1 was read as the header"]);
}

#[test]
fn groups_come_in_order_of_first_appearance() {
    let table = open("g,x\nNa,1\n\"a \"\"b\"\"\",2\nNA,3\n Na ,4\ngone,\n").unwrap();
    let groups = table.rows(&[1], Some(0)).unwrap().groups.unwrap();
    assert_eq!(groups.names, ["Na", "a \"b\"", "gone"]);
    assert_eq!(groups.of_row, [0, 1, 0]);
    let by_itself = table.rows(&[1], Some(1)).unwrap();
    assert_eq!(*by_itself.columns[0], [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(by_itself.groups.unwrap().names, ["1", "2", "3", "4"]);
}
