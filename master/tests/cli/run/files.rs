//! Input tables, results, and the formats of other tools, from end to end.

use super::system;
use crate::common::{Folder, column};

#[test]
fn inputs_are_interpolated_held_and_jump() {
    let folder = Folder::with(&["mixer"]);
    folder.write("in.csv", "time,real1,integer1,boolean1,string1\n0.5,1,1,0,a\n1.5,3,2,1,b\n1.5,-1,3,1,c\n2.5,0,4,0,d\n");
    let flags = "--step-size 0.5 --stop-time 3.5 --input-file in.csv --output-variable '*1' --output-variable integer";
    let result = folder.master(&format!("run mixer.fmu {flags}")).ok();
    // A row shows the inputs of the step that led to it.
    assert_eq!(
        column(&result, "real1"),
        [1.0, 1.0, 1.0, 2.0, -1.0, -0.5, 0.0, 0.0]
    );
    assert_eq!(
        column(&result, "integer1"),
        [1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 4.0, 4.0]
    );
    assert_eq!(
        column(&result, "boolean1"),
        [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0]
    );
    assert_eq!(
        result
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(4).unwrap())
            .collect::<String>(),
        "aaaaccdd"
    );
    assert_eq!(
        column(&result, "integer")[0],
        2.0,
        "the table holds in initialization"
    );
}

#[test]
fn a_time_with_rounding_error_is_not_a_step_late() {
    let folder = Folder::with(&["gain"]);
    let run = |table: &str| {
        folder.write("in.csv", format!("time,u\n0,0\n{table}"));
        column(
            &folder
                .master("run gain.fmu --stop-time 0.5 --input-file in.csv")
                .ok(),
            "y",
        )
    };
    assert_eq!(
        run("0.30000000000000004,0\n0.30000000000000004,1\n"),
        [0.0, 0.0, 0.0, 0.0, 1.0, 1.0]
    );
    assert_eq!(
        run("0.3,0\n0.30000000000000004,1\n"),
        [0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    );
}

#[test]
fn a_result_can_be_fed_back() {
    let folder = Folder::with(&["mixer"]);
    let connections = ["real", "integer", "boolean", "string", "level"]
        .map(|signal| format!("a.{signal} b.{signal}2"));
    let models = ["a mixer start-values.string1 = '-;\"'", "b mixer"];
    folder.write("coupled.toml", system(&models, &connections));
    let outputs = "--output-variable b.real --output-variable b.integer --output-variable b.string --output-variable b.level --output-variable b.boolean";
    let coupled = folder.master(&format!("run coupled.toml {outputs}")).ok();

    let recorded = folder.master("run coupled.toml --output-variable 'a.*l' --output-variable a.integer --output-variable a.boolean --output-variable a.string").ok();
    let (header, rows) = recorded.split_once('\n').unwrap();
    let header = header.replace(",a.", "2,b.").replace("time2", "time");
    folder.write("in.csv", format!("{header}2\n{rows}"));
    folder.write("alone.toml", system(&models[1..], super::UNCONNECTED));
    assert_eq!(
        folder
            .master(&format!("run alone.toml --input-file in.csv {outputs}"))
            .ok(),
        coupled
    );

    folder.write("in.csv", recorded);
    folder
        .master("run coupled.toml --input-file in.csv")
        .expect(2, &["drives nothing"]);
}

#[test]
fn text_stays_text() {
    let folder = Folder::with(&["mixer"]);
    for (text, cell) in [
        ("=1+1", "'=1+1"),
        ("a,\"b\"\nc", "\"a,\"\"b\"\"\nc\""),
        ("größe", "größe"),
        ("", "\"\""),
    ] {
        let assignment = shlex::try_quote(&format!("string1={text}"))
            .unwrap()
            .into_owned();
        let flags = "--stop-time 0 --output-variable string1";
        let result = folder
            .master(&format!("run mixer.fmu {flags} --start-value {assignment}"))
            .ok();
        assert_eq!(result, format!("time,string1\n0,{cell}\n"));
        folder.write("in.csv", &result);
        assert_eq!(
            folder
                .master(&format!("run mixer.fmu {flags} --input-file in.csv"))
                .ok(),
            result
        );
    }
}

#[test]
fn a_failed_start_keeps_the_old_result_and_no_run_leaves_a_file_behind() {
    let folder = Folder::with(&["faulty", "load"]);
    let mut broken = fmus::parts("gain");
    broken.files[0].1 = b"no library".into();
    folder.write("broken.fmu", broken.zip());
    folder.write("loop.toml", system(&["a load"], &["a.y a.u"]));
    let old = "an earlier result, and longer than the new one\n".repeat(10);
    folder.write("old.csv", &old);
    for (arguments, status) in [
        ("missing.fmu", 2),
        ("broken.fmu", 2),
        ("faulty.fmu --start-value fault=unknown", 1),
        ("loop.toml", 1),
    ] {
        for output in ["old.csv", "new.csv"] {
            folder
                .master(&format!("run {arguments} --output-file {output}"))
                .expect(status, &["error"]);
        }
        assert!(
            folder.read("old.csv") == old && !folder.path("new.csv").exists(),
            "{arguments}"
        );
    }
    folder
        .master("run faulty.fmu --start-value fault=segfault")
        .expect(1, &[]);
    folder
        .master("run faulty.fmu --stop-time 0.1 --output-file old.csv")
        .ok();
    assert_eq!(folder.read("old.csv"), "time,y\n0,0\n0.1,0.1\n");
    assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn ssp_and_osp_files_give_the_result_of_their_toml() {
    let folder = Folder::with(&["plant", "pi"]);
    let models = ["plant plant start-values.m = 2", "pi pi step-size = 0.02"];
    folder.write(
        "system.toml",
        system(&models, &["plant.x pi.x", "pi.F plant.F"]),
    );
    let expected = folder
        .master("run system.toml --stop-time 1 --step-size 0.01")
        .ok();
    assert!(column(&expected, "plant.x")[100] > 0.5);

    let connect = |[a, b]: [&str; 2], name: &str| {
        format!(
            r#"<VariableConnection><Variable simulator="{a}" name="{name}"/><Variable simulator="{b}" name="{name}"/></VariableConnection>"#
        )
    };
    let connections = connect(["plant", "pi"], "x") + &connect(["pi", "plant"], "F");
    folder.write(
        "OspSystemStructure.xml",
        format!(
            r#"<OspSystemStructure><EndTime>1</EndTime><BaseStepSize>0.01</BaseStepSize><Simulators>
        <Simulator name="plant" source="plant.fmu"><InitialValues>
          <InitialValue variable="m"><Real value="2"/></InitialValue></InitialValues></Simulator>
        <Simulator name="pi" source="pi.fmu" stepSize="0.02"/>
        </Simulators><Connections>{connections}</Connections></OspSystemStructure>"#
        ),
    );
    assert_eq!(folder.master("run OspSystemStructure.xml").ok(), expected);

    let ssd = r#"<ssd:SystemStructureDescription version="1.0" name="loop"><ssd:System name="loop"><ssd:Elements>
        <ssd:Component name="plant" source="resources/plant.fmu"><ssd:ParameterBindings><ssd:ParameterBinding>
          <ssd:ParameterValues><ssv:ParameterSet version="1.0" name="heavy"><ssv:Parameters>
            <ssv:Parameter name="m"><ssv:Real value="2000" unit="g"/></ssv:Parameter>
          </ssv:Parameters></ssv:ParameterSet></ssd:ParameterValues>
        </ssd:ParameterBinding></ssd:ParameterBindings></ssd:Component>
        <ssd:Component name="pi" source="resources/pi.fmu"/></ssd:Elements><ssd:Connections>
        <ssd:Connection startElement="plant" startConnector="x" endElement="pi" endConnector="x"/>
        <ssd:Connection startElement="pi" startConnector="F" endElement="plant" endConnector="F">
          <ssc:LinearTransformation factor="0.5"/></ssd:Connection>
        </ssd:Connections></ssd:System><ssd:DefaultExperiment stopTime="1"/></ssd:SystemStructureDescription>"#;
    let mut files = Vec::from(
        ["plant", "pi"].map(|name| (format!("resources/{name}.fmu"), fmus::archive(name))),
    );
    files.push(("SystemStructure.ssd".into(), ssd.into()));
    folder.write(
        "loop.ssp",
        fmus::Parts {
            description: String::new(),
            files,
        }
        .zip(),
    );
    folder.write(
        "system.toml",
        system(
            &[models[0], "pi pi"],
            &["plant.x pi.x", "pi.F plant.F gain = 0.5"],
        ),
    );
    assert_eq!(
        folder.master("run loop.ssp --nodes 2").ok(),
        folder.master("run system.toml --stop-time 1").ok()
    );
    assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0);
}
