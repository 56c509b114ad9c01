//! The ready-to-run examples that `fmi-master example` writes.

/// One example: some FMUs, and the system that couples them.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub name: &'static str,
    pub description: &'static str,
    /// The built-in models to write as FMUs.
    pub models: &'static [&'static str],
    /// The name and text of each further file.
    pub texts: &'static [(&'static str, &'static str)],
}

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "ball",
        description: "a bouncing ball, alone or for a ring",
        models: &["bouncingBall"],
        texts: &[],
    },
    Example {
        name: "pi",
        description: "a mass on a spring, held in place by a PI controller",
        models: &["plant", "pi"],
        texts: &[("system.toml", include_str!("../systems/pi.toml"))],
    },
    Example {
        name: "quarter-car",
        description: "a chassis and a wheel that drive onto a kerb",
        models: &["chassis", "wheel"],
        texts: &[("system.toml", include_str!("../systems/quarter-car.toml"))],
    },
    Example {
        name: "table",
        description: "two balls on a table, in real time over DDS, reversed from the keyboard",
        models: &["tableBall", "table"],
        texts: &[("system.toml", include_str!("../systems/table.toml"))],
    },
    Example {
        name: "test-models",
        description: "FMUs for tests and benchmarks: faults, every type, CPU load, wide samples",
        models: &[
            "faulty",
            "gain",
            "mixer",
            "mass",
            "basicMass",
            "load",
            "wide2",
            "wide1000",
            "wide131072",
            "passThrough",
        ],
        texts: &[],
    },
];

impl Example {
    /// The name and contents of each file to write. The last is the one to run.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let fmu = |model: &&str| (format!("{model}.fmu"), crate::archive(model));
        let text = |&(name, text): &(&str, &str)| (name.into(), text.into());
        let fmus = self.models.iter().map(fmu);
        fmus.chain(self.texts.iter().map(text)).collect()
    }
}
