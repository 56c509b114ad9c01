//! The DEVS examples that `fmi-master example` writes.

use fmus::Example;

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "bank",
        description: "customers, a queue and a teller, as checked DEVS tables",
        models: &[],
        texts: &[("bank.devs.toml", include_str!("../models/bank.devs.toml"))],
    },
    Example {
        name: "barrel",
        description: "a barrel filler, with a rate and a state event",
        models: &[],
        texts: &[(
            "barrel.devs.toml",
            include_str!("../models/barrel.devs.toml"),
        )],
    },
    Example {
        name: "thermostat",
        description: "a DEVS thermostat that controls a room",
        models: &[],
        texts: &[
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
        models: &[],
        texts: &[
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
