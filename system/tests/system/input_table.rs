use fmi_system::ColumnValues::{Numbers, Texts};
use fmi_system::{Diagnostics, InputTable, read_input_table};

use crate::folder::{Folder, assert_mistakes};
use crate::toml::TWO_MODELS;

fn read(text: impl AsRef<[u8]>) -> Result<InputTable, Diagnostics> {
    let folder = Folder::new();
    let system = folder.open(&folder.path("m.fmu")).unwrap();
    read_input_table(&folder.write("in.csv", text), &system)
}

#[test]
fn each_type_is_read() {
    let table =
        read("time,u,tune,n,on,label,gear\n0,1.5,2,3.0,TRUE,\"1,5\",high\n0,-1e3,2,-4,0,'=a,1")
            .unwrap();
    assert_eq!(table.times, [0.0, 0.0]);
    let columns: Vec<_> = table
        .columns
        .into_iter()
        .map(|c| (c.interpolate, c.values))
        .collect();
    assert_eq!(
        columns,
        [
            (true, Numbers(vec![1.5, -1000.0])),
            (false, Numbers(vec![2.0, 2.0])),
            (false, Numbers(vec![3.0, -4.0])),
            (false, Numbers(vec![1.0, 0.0])),
            (false, Texts(vec!["1,5".into(), "=a".into()])),
            (false, Numbers(vec![5.0, 1.0])),
        ]
    );
}

#[test]
fn dialects_give_the_clean_result() {
    let clean = "time,u_m,on\n0,1.25,1\n0.5,2.125,0\n";
    let expected = read(clean).unwrap();
    assert_eq!(expected.columns[0].values, Numbers(vec![1.25, 2.125]));
    for text in [
        "time;u_m;on\r\n0;1,25;TRUE\r\n0,5;2,125;FALSE\r\n",
        "\u{feff}Time\tu_m\ton\r0\t1,25\t1\r0,5\t2,125\t0",
        "\"time\",\"u_m\",\"on\"\n0.0,1.25,True\n0.5,2.125,False\n",
        "time, \"u_m\" ,on\n\"0\", \"1,25\", 1\n\"0,5\", \"2,125\", 0\n",
        "time,\tu_m,\ton\n0,\t1.25,\t1\n0.5,\t2.125,\t0\n",
        "sep=;\ntime;u_m;on\n0;1.25;1\n0.5;2.125;0\n",
        "\"sep=,\"\ntime, model.root.m.u_m, model.root.m.on, \n0, 1.25, 1, \n0.5, 2.125, 0, \n",
        "Test 3; rig B,2024,x\n\"Big\" run\n\ntime,u_m,on\n\n0,1.25,1\n,,\n# a note\n0.5,2.125,0\n\n",
        "# time,u_m,on\n0.0e+00,1.25e+00,1.0e+00\n5.0e-01,2.125e+00,0.0e+00\n",
        ",time,u_m,on\n0,0,1.25,1\n1,0.5,2.125,0\n",
        "time u_m on\n0 1.25 1\n0.5 2.125 0\n",
        "A test\n  time [ms]   u_m [mm]\ton \n     0   1250,0  1\n   500 \t 2125,0  0 \n",
        "# time u_m on\n0.0e+00 1.25e+00 1.0e+00\n5.0e-01 2.125e+00 0.0e+00\n",
        "time,u_m,on\n-,m,-\n0,1.25,1\n0.5,2.125,0\n",
        "TIME,U_M,On\n0,1.25,1\n0.5,2.125,0\n",
        "time,u_m,on\nms,mm,-\n0,1250,1\n500,2125,0\n",
        "Zeit;u_m;on\n[s];[mm];\n0;1.250,0;1\n0,5;2.125;0\n",
        "time,u_m [mm],on\n0,\"1,250.0\",1\n0.5,\"2,125\",0\n",
        "time;u_m [um];on\n0;1 250 000;1\n0,5;2'125'000;0\n",
        "time;u_m;on\n0;1,25;1\n0.5;2,125;0\n",
        "t (ms),u_m [mm],on\n0,1250,1\n500,2125,0\n",
    ] {
        assert_eq!(
            read(text).unwrap_or_else(|problems| panic!("{problems}")),
            expected,
            "{text}"
        );
    }
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(read(utf16).unwrap(), expected);
}

#[test]
fn a_result_fed_back_drives_only_the_inputs() {
    let table = read("time,y,u,h\n0,nan,2,3").unwrap();
    assert_eq!(table.columns.len(), 1);
    assert!(table.warnings[0].contains("`y` and 1 more are ignored"));
}

#[test]
fn ambiguous_and_wrong_tables_name_the_cause() {
    for (text, line, reason) in [
        ("", 0, "is empty"),
        ("time,u\n", 1, "no row"),
        ("0,1\n1,2", 1, "no header"),
        ("time,u\n0:00:01,1", 2, "time as a plain number"),
        ("u,n\n0,1", 1, "not the time"),
        ("time,lable\n0,1", 1, "did you mean `label`?"),
        ("time,v[2]\n0,1", 1, "no variable `v[2]`"),
        ("time,u,u\n0,1,1", 1, "two columns"),
        ("time,k\n0,1", 1, "fixed parameter"),
        ("time,u_m [kg]\n0,1", 1, "dimensions differ"),
        ("time,u\n0,1,5\n1,2,5", 2, "decimal commas"),
        ("time,u\n0,1\n1", 3, "this row has 1"),
        ("time,u\n0,inf", 2, "finite"),
        ("time,u\n1,1\n0,2", 3, "goes back"),
        ("time,u\n0,\"1\n1,2", 2, "never closed"),
        ("time\tu\n0\t1,234", 2, "ambiguous"),
        ("time;u\n0,5;1.234", 2, "ambiguous"),
        ("time,u\n0.5,\"1,23.5\"", 2, "thousands"),
        ("time\n0\n1", 1, "only one column"),
        ("time,y\n0,1", 1, "drives nothing"),
        ("time,u\n0,\n1,", 1, "drives nothing"),
        ("time,u\n,1", 2, "missing"),
        ("time,u_m\ns,kg\n0,1", 1, "dimensions differ"),
    ] {
        assert_mistakes(&read(text).unwrap_err(), &[(line, reason)]);
    }
}

#[test]
fn a_connected_input_cannot_also_be_driven() {
    let folder = Folder::new();
    let system = folder.load(
        "s.toml",
        format!("connections = [{{ from = 'a.y', to = 'b.u' }}]\n{TWO_MODELS}"),
    );
    let problems =
        read_input_table(&folder.write("in.csv", "time,a.u,b.u\n0,1,2"), &system).unwrap_err();
    assert_mistakes(&problems, &[(1, "`b.u` already has a connection")]);
}

#[test]
fn a_spare_column_is_ignored_with_a_warning() {
    let table = read("time,u,note,lable\n0,3,start,x").unwrap();
    assert_eq!(table.columns.len(), 1);
    assert!(table.warnings[0].contains("no variable `note`"));
    assert!(table.warnings[1].contains("did you mean `label`?"));
}

#[test]
fn another_letter_case_must_fit_only_one_variable() {
    let folder = Folder::new();
    let variables = ["ab", "AB"].map(|name| (name, "causality='input'", "Real"));
    let system = folder.load("c.fmu", crate::folder::fmu_with("", &variables, &[]));
    let read = |text| read_input_table(&folder.write("in.csv", text), &system);
    assert_eq!(read("time,AB\n0,1").unwrap().columns[0].port.variable, 1);
    assert_mistakes(
        &read("time,Ab\n0,1").unwrap_err(),
        &[(1, "no variable `Ab`")],
    );
}

#[test]
fn an_empty_cell_is_no_sample() {
    let table = read("time,u,n,label\n0,,,\n1,2,5,a\n2,,,\n5,10,7,\"\"\n6,,,").unwrap();
    let values = Vec::from_iter(table.columns.into_iter().map(|column| column.values));
    let texts = Texts(["a", "a", "a", "", ""].map(Vec::from).into());
    assert_eq!(
        values,
        [
            Numbers(vec![2.0, 2.0, 4.0, 10.0, 10.0]),
            Numbers(vec![5.0, 5.0, 5.0, 7.0, 7.0]),
            texts
        ]
    );
}

#[test]
fn a_table_must_not_begin_after_the_run() {
    let table = read("time,u\n10,1\n20,2").unwrap();
    assert!(
        table
            .check_span(0.0, 9.0)
            .unwrap_err()
            .message
            .contains("in.csv begins at t = 10 s")
    );
    assert_eq!(table.check_span(0.0, 10.0).unwrap(), None);
    assert!(
        table
            .check_span(21.0, 30.0)
            .unwrap()
            .unwrap()
            .contains("ends at t = 20 s")
    );
}

#[test]
fn empty_quotes_are_no_sample_where_every_cell_has_quotes() {
    let quoted = read("\"time\",\"label\"\n\"0\",\"a\"\n\"1\",\"\"").unwrap();
    assert_eq!(quoted, read("time,label\n0,a\n1,").unwrap());
}
