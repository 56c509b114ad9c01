//! The systems and processors that an FMU's library can be built for.

use std::env::consts::ARCH;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Platform {
    /// Its folder under `binaries`.
    pub name: &'static str,
    pub(crate) suffix: &'static str,
    /// What rustc calls it, and the C compiler that links for it on another platform.
    pub(crate) target: &'static str,
    pub(crate) linker: &'static str,
}

impl Platform {
    pub const ALL: [Platform; 3] = [
        Platform {
            name: "linux64",
            suffix: ".so",
            target: "x86_64-unknown-linux-gnu",
            linker: "x86_64-linux-gnu-gcc",
        },
        Platform {
            name: "win64",
            suffix: ".dll",
            target: "x86_64-pc-windows-gnu",
            linker: "x86_64-w64-mingw32-gcc",
        },
        Platform {
            name: "aarch64-linux",
            suffix: ".so",
            target: "aarch64-unknown-linux-gnu",
            linker: "aarch64-linux-gnu-gcc",
        },
    ];

    pub fn named(name: &str) -> Option<Platform> {
        Platform::ALL
            .into_iter()
            .find(|platform| platform.name == name)
    }

    pub fn host() -> Platform {
        let [linux, windows, arm] = Platform::ALL;
        match ARCH {
            _ if cfg!(windows) => windows,
            "aarch64" => arm,
            _ => linux,
        }
    }
}
