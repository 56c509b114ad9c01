//! Results read from CSV files.

use fmi_report::{Run, Traces};

use crate::support::Page;

fn read(text: &str) -> Result<Page, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let traces = Traces::from_csv(file.path()).map_err(|problems| problems.to_string())?;
    Ok(Page::of(&Run::default(), &traces))
}

#[test]
fn each_tool_and_spreadsheet_gives_the_same_traces() {
    let files = [
        "time,h,on,mode\r\n0,1,0,\"a,b\"\r\n0.5,-0.25,1,'=c\r\n",
        "\"time\",\"h\",\"on\",\"mode\"\n0.0,1.0,False,\"a,b\"\n0.5,-2.5e-01,True,\"=c\"\n",
        "\"sep=,\"\ntime, h, on, mode\n0, 1, 0, \"a,b\"\n0.5, -0.25, 1, =c\n",
        "\u{feff}Run 3\n\nTime [s];h;on;mode;\n0;1;FALSE;a,b;\n0,5;-0,25;TRUE;=c;\n;;;;\n",
        "t (ms),h,on,mode\n0,1,0,\"a,b\"\n500,-0.25,1,=c\n",
        ",time,h,on,mode\n0,0,1,0,\"a,b\"\n1,0.5,-0.25,1,=c\n",
    ];
    for file in files {
        let page = read(file).unwrap();
        let variables = page.data["variables"].as_array().unwrap();
        let kinds: Vec<_> = variables.iter().map(|v| &v["kind"]).collect();
        assert_eq!(kinds, ["continuous", "discrete", "text"], "{file}");
        assert_eq!(page.variable(0), [(0.0, 1.0), (0.5, -0.25)]);
        assert_eq!(page.variable(1), [(0.0, 0.0), (0.5, 1.0)]);
        assert_eq!(page.texts(2), [(0.0, "a,b"), (0.5, "=c")]);
    }
}

#[test]
fn events_gaps_and_infinities_are_kept() {
    let points = read("time,x\n0,0.5\n1,-inf\n1,NaN\n2,\n")
        .unwrap()
        .variable(0);
    let expected = "[(0.0, 0.5), (1.0, -inf), (1.0, NaN), (2.0, NaN)]";
    assert_eq!(format!("{points:?}"), expected);
}

#[test]
fn a_temperature_is_not_taken_for_the_time() {
    let page = read("T,time\n290.5,0\n291.5,2\n").unwrap();
    assert_eq!(page.variable(0), [(0.0, 290.5), (2.0, 291.5)]);
}

#[test]
fn the_last_row_may_decide_a_kind() {
    let page = read("time,x,n,s\n0,0,0,0.5\n1,0,0,\"1,234\"\n2,0.5,1,off\n").unwrap();
    assert_eq!(page.variable(0), [(0.0, 0.0), (1.0, 0.0), (2.0, 0.5)]);
    assert_eq!(page.variable(1), [(0.0, 0.0), (2.0, 1.0)]);
    assert_eq!(page.texts(2), [(0.0, "0.5"), (1.0, "1,234"), (2.0, "off")]);
}

#[test]
fn a_header_alone_is_a_run_with_no_rows() {
    assert_eq!(read("time,x\n").unwrap().data["rows"], 0);
}

#[test]
fn a_word_among_numbers_is_pointed_out() {
    let page = read("time,x\n\n0,#DIV/0!\n1,0.5\n").unwrap();
    let warning = page.data["warnings"][0].as_str().unwrap();
    assert!(warning.ends_with(":3: x is shown as text, because `#DIV/0!` is not a number"));
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    let faults = [
        ("time,x\n1,1\n0,2\n", "time goes back from 1 to 0"),
        ("time,x\nnan,1\n", "`nan` is not a finite number"),
        ("time [kg],x\n0,1\n", "give the time in s"),
        ("x,y\n0,1\n", "no column of time"),
        ("time,,x\n0,1,2\n", "has values, but no name"),
        ("time,x\n0.5,\"1,234\"\n", "`1,234` is ambiguous"),
    ];
    for (file, cause) in faults {
        let message = read(file).err().unwrap();
        assert!(message.contains(cause), "{message}");
    }
}
