//! The DEVS examples that `fmi-master example` writes.

/// One example: model files, and the system that couples them if there are several.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub name: &'static str,
    pub description: &'static str,
    files: &'static [(&'static str, &'static str)],
}

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "bank",
        description: "customers, a queue and a teller, as checked DEVS tables",
        files: &[("bank.devs.toml", include_str!("../models/bank.devs.toml"))],
    },
    Example {
        name: "barrel",
        description: "a barrel filler, with a rate and a state event",
        files: &[(
            "barrel.devs.toml",
            include_str!("../models/barrel.devs.toml"),
        )],
    },
    Example {
        name: "thermostat",
        description: "a DEVS thermostat that controls a room",
        files: &[
            (
                "thermostat.devs.toml",
                include_str!("../models/thermostat/thermostat.devs.toml"),
            ),
            (
                "room.devs.toml",
                include_str!("../models/thermostat/room.devs.toml"),
            ),
            (
                "system.toml",
                include_str!("../models/thermostat/system.toml"),
            ),
        ],
    },
    Example {
        name: "field",
        description: "three vehicles under orders on a height map, in real time over DDS",
        files: &[
            (
                "environment.devs.toml",
                include_str!("../models/field/environment.devs.toml"),
            ),
            (
                "unit.devs.toml",
                include_str!("../models/field/unit.devs.toml"),
            ),
            ("system.toml", include_str!("../models/field/system.toml")),
        ],
    },
];

impl Example {
    /// The name and contents of each file to write. The last is the one to run.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        self.files
            .iter()
            .map(|&(name, text)| (name.into(), text.into()))
            .collect()
    }
}
