//! Help, completions, and the tips of a first day.

use crate::common::{Folder, MASTER, NODE};

#[test]
fn the_help_of_every_command_has_an_example() {
    let folder = Folder::with(&[]);
    let mut commands = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = commands.pop() {
        let help = folder.master(&format!("{command} --help")).ok();
        assert!(help.contains("\nExample"), "{help}");
        let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
        let names = listed
            .take_while(|line| !line.is_empty())
            .filter_map(|line| line[2..].split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 20, "only {seen} commands were found");
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let folder = Folder::with(&[]);
    let script = folder.master("completions bash").ok();
    for (line, expected) in [
        ("fmi-master sw", "sweep"),
        ("fmi-master run --sto", "--stop-time"),
        ("fmi-master ring --sync a", "adaptive"),
        ("fmi-master example q", "quarter-car"),
        ("fmi-master ctl set --p", "--pid"),
        ("fmi-node --ra", "--rank"),
    ] {
        let tab = r#"COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            function=$(complete -p "$1" | sed 's/.*-F //; s/ .*//')
            $function "$1" "${@: -1}" "${@: -2:1}"
            echo "${COMPREPLY[*]}""#;
        folder.write("tab.sh", format!("{script}{tab}"));
        let offered = folder.start("bash", &format!("tab.sh {line}")).wait().ok();
        assert_eq!(offered.trim(), expected, "{line}");
    }
}

#[test]
fn a_slip_is_answered_with_what_to_write() {
    let folder = Folder::with(&["gain"]);
    folder.write("system.toml", "");
    for (arguments, phrase) in [
        ("gain.fmu", "'fmi-master run gain.fmu'"),
        ("ring gain.fmu", "'--fmu gain.fmu'"),
        ("run gain.fmu -o out.csv", "'--output-file'"),
        ("example pi -o pi", "'--output-dir'"),
        ("run gain.fmu --real-time 2", "'--real-time=2'"),
        ("run gain.fmu --start-value u 2", "'--start-value u=2'"),
        ("ctl set u 2", "'set u=2'"),
        (
            "run gain.fmu --output-variable u y",
            "'--output-variable' again",
        ),
        ("run gain.fmu --output-file -", "without --output-file"),
        ("info system.toml", "system.toml is not an FMU"),
        ("ring --fmu system.toml", "system.toml is not an FMU"),
        ("example", "quarter-car"),
        ("bench --steps 0", "--steps"),
    ] {
        folder.start(MASTER, arguments).wait().expect(2, &[phrase]);
    }
    assert!(!folder.path("-").exists());
    folder
        .start(NODE, "gain.fmu --rank 1")
        .wait()
        .expect(2, &["'--fmu gain.fmu'"]);
}

#[test]
fn a_node_of_a_system_does_not_overwrite_an_fmu() {
    let folder = Folder::with(&["gain"]);
    folder.write(
        "system.toml",
        "[models.a]\nfmu = 'gain.fmu'\nnode = 'rig'\n",
    );
    let arguments = "--system system.toml --name rig --timings-file gain.fmu --timeout 1";
    folder
        .start(NODE, arguments)
        .wait()
        .expect(2, &["would be overwritten"]);
}
