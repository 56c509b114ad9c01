//! The connectors of SSP systems, by name, and components that are tables.

use fmi_system::ColumnValues::Numbers;
use fmi_system::{System, read_input_table};

use crate::folder::{Folder, assert_mistakes, start_values};
use crate::ssp::{connection, ssd};

fn driven(folder: &Folder) -> System {
    let system = [
        "<Connectors><Connector name='drive' kind='input'><Real unit='mm'/></Connector>
        <Connector name='out' kind='output'><Real unit='m'/></Connector>
        <Connector name='idle' kind='input'/></Connectors>
        <Elements><Component name='a' source='proxyfmu://localhost?file=m.fmu'/><Component name='b' source='m.fmu'/></Elements>",
        &connection(":drive", "a:u_m", "", "<LinearTransformation offset='1'/>"),
        &connection(":drive", "b:u", "", ""),
        &connection("a:y_mm", ":out", "", "<LinearTransformation offset='2'/>"),
    ];
    folder.load("s.ssd", ssd(&system.concat()))
}

#[test]
fn a_connector_is_set_through_its_connections() {
    let mut system = driven(&Folder::new());
    system.set_start_value("drive=500").unwrap();
    assert_eq!(start_values(&system), ["a.u_m=1.5", "b.u=500"]);
    for (assignment, reason) in [
        ("out=1", "fed by `a.y_mm`"),
        ("idle=1", "connected to no model"),
    ] {
        assert_mistakes(
            &system.set_start_value(assignment).unwrap_err(),
            &[(0, reason)],
        );
    }
}

#[test]
fn a_connector_is_driven_by_a_table() {
    let folder = Folder::new();
    let table = read_input_table(
        &folder.write("in.csv", "time,drive [m],out\n0,2,0"),
        &driven(&folder),
    )
    .unwrap();
    let values = Vec::from_iter(table.columns.into_iter().map(|column| column.values));
    assert_eq!(values, [Numbers(vec![3.0]), Numbers(vec![2000.0])]);
}

#[test]
fn a_connector_is_recorded_in_its_own_unit() {
    let system = driven(&Folder::new());
    let columns = system
        .select(&["out".into(), "drive".into(), "a.y_mm".into()])
        .unwrap();
    let shown = columns.iter().map(|c| {
        format!(
            "{} = {} {} + {}",
            c.name,
            c.factor,
            system.name(c.port),
            c.offset
        )
    });
    assert_eq!(
        Vec::from_iter(shown),
        [
            "out = 0.001 a.y_mm + 2",
            "drive = 1 b.u + 0",
            "a.y_mm = 1 a.y_mm + 0"
        ]
    );
    assert_mistakes(
        &system.select(&["idle".into()]).unwrap_err(),
        &[(0, "no variable")],
    );
}

#[test]
fn a_csv_component_is_a_table() {
    let folder = Folder::new();
    folder.write("t.csv", "time;x [cm];steps;spare\n0;50;1;a\n2;150;3;b");
    let system = |kind: &str, target: &str| {
        let parts = [
            format!(
                "<Elements><Component name='t' source='t.csv' type='{kind}'/><Component name='a' source='m.fmu'/></Elements>"
            ),
            connection("t:x", target, "", "<LinearTransformation factor='2'/>"),
            connection("a:n", "t:steps", "", ""),
        ];
        ssd(&parts.concat())
    };
    for kind in ["text/csv", "application/table"] {
        let system = folder.load("s.ssd", system(kind, "a:u_m"));
        assert_eq!(
            system.files,
            ["m.fmu", "s.ssd", "t.csv"].map(|name| folder.path(name))
        );
        let table = &system.tables[0];
        assert_eq!(table.times, [0.0, 2.0]);
        let columns = table
            .columns
            .iter()
            .map(|c| (c.interpolate, c.values.clone()));
        assert_eq!(
            Vec::from_iter(columns),
            [
                (true, Numbers(vec![1.0, 3.0])),
                (false, Numbers(vec![1.0, 3.0]))
            ]
        );
        let twice = read_input_table(&folder.write("in.csv", "time,a.n\n0,1"), &system);
        assert_mistakes(&twice.unwrap_err(), &[(1, "already has a connection")]);
    }
    assert_mistakes(
        &folder.refuse("s.ssd", system("text/csv", "a:k")),
        &[(1, "fixed parameter")],
    );
}
