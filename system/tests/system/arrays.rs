//! Arrays are set, connected and recorded whole or by element.

use crate::folder::{Folder, assert_mistakes, equations, fmu_with, start_values};
use crate::ssp::{connection, ssd};

/// `m.fmu` has the inputs `u` (2, in m), `s` and `A` (2 by 3), and the outputs `y` (2, in mm) and `z` (3, from 0).
fn folder() -> Folder {
    let (input, output) = ("causality='input'", "causality='output'");
    let mut variables = vec![("s", input, "Real")];
    variables.extend(["u[1]", "u[2]"].map(|name| (name, input, "Real unit='m'")));
    variables.extend(
        ["A[1,1]", "A[1,2]", "A[1,3]", "A[2,1]", "A[2,2]", "A[2,3]"]
            .map(|name| (name, input, "Real")),
    );
    variables.extend(["y[1]", "y[2]"].map(|name| (name, output, "Real unit='mm'")));
    variables.extend(["z[0]", "z[1]", "z[2]"].map(|name| (name, output, "Real")));
    let folder = Folder::new();
    folder.write("m.fmu", fmu_with("", &variables, &[]));
    folder
}

const MATRIX: [&str; 6] = [
    "a.A[1,1]=1",
    "a.A[1,2]=2",
    "a.A[1,3]=3",
    "a.A[2,1]=4",
    "a.A[2,2]=5",
    "a.A[2,3]=6",
];

#[test]
fn a_list_or_a_flag_sets_each_element() {
    let folder = folder();
    let text = |values| format!("models.a = {{ fmu = 'm.fmu', start-values = {{ {values} }} }}");
    for values in [
        "A = [[1, 2, 3], [4, 5, 6]]",
        "A = [1, 2, 3, 4, 5, 6]",
        "A = '1 2 3 4 5 6'",
    ] {
        assert_eq!(start_values(&folder.load("s.toml", text(values))), MATRIX);
    }
    for (values, reason) in [
        (
            "A = [[1, 2], [3, 4], [5, 6]]",
            "2 by 3 elements, but 3 by 2 are given",
        ),
        ("A = [[1, 2, 3], [4]]", "another length"),
        ("u = [1]", "2 elements, but 1"),
        ("s = [1, 2]", "holds one value"),
    ] {
        assert_mistakes(&folder.refuse("s.toml", text(values)), &[(1, reason)]);
    }
    let mut system = folder.load("s.toml", text(""));
    system
        .set_start_values(&["A=0", "a.A=1 2 3  4 5 6"])
        .unwrap();
    assert_eq!(start_values(&system), MATRIX);
    assert_mistakes(
        &system.set_start_value("u=1 2 3").unwrap_err(),
        &[(0, "2 elements, but 3")],
    );
    let columns = system.select(&["a.z".into()]).unwrap().into_iter();
    assert_eq!(
        Vec::from_iter(columns.map(|column| column.name)),
        ["a.z[0]", "a.z[1]", "a.z[2]"]
    );
}

#[test]
fn arrays_of_one_shape_connect_whole() {
    let folder = folder();
    let text = |from, to| {
        format!(
            "models.a.fmu = 'm.fmu'\nconnections = [{{ from = 'a.{from}', to = 'a.{to}', gain = 2 }}]"
        )
    };
    assert_eq!(
        equations(&folder.load("s.toml", text("y", "u"))),
        ["a.u[1] = 0.002 a.y[1]", "a.u[2] = 0.002 a.y[2]"]
    );
    assert_eq!(
        equations(&folder.load("s.toml", text("z[0]", "A[2,1]"))),
        ["a.A[2,1] = 2 a.z[0]"]
    );
    assert_mistakes(
        &folder.refuse("s.toml", text("z", "u")),
        &[(2, "3 and 2 elements")],
    );
    assert_mistakes(
        &folder.refuse("s.toml", text("y", "s")),
        &[(2, "2 and 1 elements")],
    );
}

#[test]
fn arrays_pass_through_the_connectors_of_systems() {
    let folder = folder();
    let text = |indices: &str| {
        let inner = [
            "<Connectors><Connector name='in' kind='input'><Real/><Dimension/></Connector></Connectors>\
            <Elements><Component name='b' source='m.fmu'/></Elements>",
            &connection(":in", "b:u", "", ""),
            &connection(":in", "b:A", indices, ""),
        ];
        ssd(&[
            &format!("<Connectors><Connector name='p' kind='parameter'><Real/><Dimension size='2'/><Dimension size='3'/></Connector></Connectors>\
            <Elements><Component name='a' source='m.fmu'/><System name='s'>{}</System></Elements>", inner.concat()),
            &connection("a:y", "s:in", "", ""),
            &connection(":p", "a:A", "", ""),
            "<ParameterBindings><ParameterBinding><ParameterValues><ParameterSet><Parameters>\
            <Parameter name='p'><Float64 value='1 2 3 4 5 6'/><Dimension size='2'/><Dimension size='3'/></Parameter>\
            </Parameters></ParameterSet></ParameterValues></ParameterBinding></ParameterBindings>",
        ]
        .concat())
    };
    let mut system = folder.load("s.ssd", text("startIndices='2' endIndices='1 3'"));
    assert_eq!(
        equations(&system),
        [
            "s.b.u[1] = 0.001 a.y[1]",
            "s.b.u[2] = 0.001 a.y[2]",
            "s.b.A[1,3] = 1 a.y[2]"
        ]
    );
    assert_eq!(start_values(&system), MATRIX);
    system.set_start_value("p=0 0 0 0 0 9").unwrap();
    assert_eq!(start_values(&system)[5], "a.A[2,3]=9");
    assert_mistakes(
        &folder.refuse("s.ssd", text("startIndices='0' endIndices='1 3'")),
        &[(1, "counted from 1")],
    );
    let huge =
        text("startIndices='2' endIndices='1 3'").replacen("size='3'", "size='9999999999'", 1);
    assert!(
        folder
            .refuse("s.ssd", huge)
            .to_string()
            .contains("elements of arrays, the limit")
    );
}

#[test]
fn a_cell_of_a_table_holds_a_whole_array() {
    use fmi_system::ColumnValues::Numbers;
    let folder = folder();
    let system = folder.open(&folder.path("m.fmu")).unwrap();
    let read = |text| fmi_system::read_input_table(&folder.write("in.csv", text), &system);
    let table = read("time,u [mm],\"A[2,1]\",y\n0,1 200,5,0 0\n1,,6,0 0\n2,3  400,7,0 0").unwrap();
    let values = Vec::from_iter(table.columns.into_iter().map(|column| column.values));
    assert_eq!(
        values,
        [
            vec![0.001, 0.002, 0.003],
            vec![0.2, 0.2 + 0.1, 0.4],
            vec![5.0, 6.0, 7.0]
        ]
        .map(Numbers)
    );
    assert_mistakes(
        &read("time,u\n0,1 2\n1,3").unwrap_err(),
        &[(3, "this cell has 1")],
    );
    assert_mistakes(
        &read("time,u,u[2]\n0,1 2,3").unwrap_err(),
        &[(1, "two columns")],
    );
}
