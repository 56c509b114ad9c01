use std::io::Write;

use fmi_system::{Diagnostics, Table, write_text_cell};

fn read(text: &str) -> Result<Table, Diagnostics> {
    let mut file = tempfile::NamedTempFile::with_suffix("t.csv").unwrap();
    file.write_all(text.as_bytes()).unwrap();
    Table::read(file.path())
}

fn cells(text: &str) -> Vec<Vec<String>> {
    let table = read(text).unwrap();
    let columns = || 0..table.header().len();
    let rows = table.rows().map(|row| {
        columns()
            .map(|c| row.cell(c).unwrap().into_owned())
            .collect()
    });
    std::iter::once(table.header().to_vec())
        .chain(rows)
        .collect()
}

#[test]
fn a_table_without_a_time_column_is_found_below_its_title() {
    let expected = [["case", "m"], ["light", "0.5"], ["heavy", "2"]];
    assert_eq!(cells("case,m\nlight,0.5\nheavy,2"), expected);
    assert_eq!(
        cells("Cases;\nAuthor;me\n\ncase;m\nlight;0,5\nheavy;2\n"),
        expected
    );
    assert_eq!(cells("a,b\nx,y\nz,w"), [["a", "b"], ["x", "y"], ["z", "w"]]);
    assert_eq!(cells("m\n0,5\n1,25"), [["m"], ["0.5"], ["1.25"]]);
    assert_eq!(
        cells("file\nrun a\nrun b"),
        [["file"], ["run a"], ["run b"]]
    );
    assert_eq!(cells("m\n1\n2"), [["m"], ["1"], ["2"]]);
}

#[test]
fn a_comment_may_be_indented() {
    assert_eq!(cells("  # a, b\nm,k\n\t# c\n1,2"), [["m", "k"], ["1", "2"]]);
    let problems = read(" # only this").err().unwrap();
    assert!(problems.to_string().contains("is empty"), "{problems}");
}

#[test]
fn a_byte_order_mark_in_front_of_the_header_is_dropped() {
    let expected = [["time", "é"], ["0", "1"]];
    assert_eq!(cells("\u{feff}\u{feff}time,é\n0,1\n"), expected);
    assert_eq!(cells("# Run 3\n\u{feff}time,é\n0,1\n"), expected);
}

#[test]
fn padding_in_front_of_a_quote_may_have_any_length() {
    for delimiter in [",", ";", " "] {
        let padding = " \t".repeat(10_000);
        let text = format!("time{delimiter}s\n0{delimiter}{padding}\"a{delimiter} b\"\n");
        assert_eq!(cells(&text)[1], ["0", &format!("a{delimiter} b")]);
    }
}

#[test]
fn a_mark_that_could_separate_thousands_is_settled_by_the_rest_of_the_table() {
    // Whether `-1.234` and `-1,234` are read, beside the other cells of their row.
    for (delimiter, others, expected) in [
        (",", "1", [true, false]),
        (",", "0.5", [true, false]),
        (",", "\"0,5\"", [false, true]),
        (",", "0.5,\"0,5\"", [true, false]),
        (";", "1", [false, true]),
        (";", "0.5", [true, false]),
        (";", "0,5", [false, true]),
        (";", "0.5;0,5", [false, false]),
        ("|", "1", [true, false]),
        ("|", "1234,567", [false, true]),
        ("|", "0.125|0,125", [false, false]),
    ] {
        let width = others.replace("\"0,5\"", "0").split(delimiter).count();
        let header = ["time", "a", "b", "c", "d"][..3 + width].join(delimiter);
        let row = ["0", "-1.234", "\"-1,234\"", others].join(delimiter);
        let table = read(&format!("{header}\n{row}")).unwrap();
        let first = table.rows().next().unwrap();
        assert_eq!(
            [1, 2].map(|column| first.number(column).ok()),
            expected.map(|is_read| is_read.then_some(-1.234)),
            "{row}"
        );
    }
}

#[test]
fn formulas_are_guarded_and_plain_text_is_not() {
    assert_eq!(write_text_cell("=1+1"), "'=1+1");
    assert_eq!(write_text_cell(" @x"), "\"' @x\"");
    assert_eq!(write_text_cell("a;=1"), "\"a;=1\"");
    assert_eq!(write_text_cell("'tis a-b"), "'tis a-b");
}

#[test]
fn all_short_texts_read_back() {
    let alphabet = [
        "", "a", "=", "-", "'", "\"", ",", ";", " ", "\t", "\n", "\r", "#", "é", "1",
    ];
    for a in alphabet {
        for b in alphabet {
            for c in alphabet {
                let text = format!("{a}{b}{c}");
                let field = write_text_cell(&text);
                let table = read(&format!("time,s\n0,{field}\n1,{field}\n")).unwrap();
                let texts: Vec<_> = table.rows().map(|row| row.text(1)).collect();
                assert_eq!(texts, [text.as_str(); 2]);
            }
        }
    }
}

#[test]
fn no_short_file_panics() {
    let alphabet = ["", "t", "1", "\"", ",", ";", " ", "\n", "é", "sep="];
    for number in 0..10_000_usize {
        let text: String = (0..4)
            .map(|place| alphabet[number / 10_usize.pow(place) % 10])
            .collect();
        match read(&text) {
            Ok(table) => assert!(!table.header().is_empty()),
            Err(problems) => assert!(problems.to_string().contains("t.csv")),
        }
    }
}
