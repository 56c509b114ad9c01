//! The systems and processors that an FMU can have binaries for.

use crate::Version;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Platform {
    /// The system's name, for messages.
    pub system: &'static str,
    /// Its folders under `binaries`: before FMI 3.0, and since.
    pub folders: [&'static str; 2],
    pub suffix: &'static str,
}

impl Platform {
    const LINUX: Platform = Platform {
        system: "Linux",
        folders: ["linux64", "x86_64-linux"],
        suffix: ".so",
    };
    const WINDOWS: Platform = Platform {
        system: "Windows",
        folders: ["win64", "x86_64-windows"],
        suffix: ".dll",
    };
    pub const HOST: Platform = match (cfg!(windows), cfg!(target_arch = "aarch64")) {
        (true, false) => Platform::WINDOWS,
        (false, false) => Platform::LINUX,
        (true, true) => Platform {
            folders: ["aarch64-windows"; 2],
            ..Platform::WINDOWS
        },
        (false, true) => Platform {
            folders: ["aarch64-linux"; 2],
            ..Platform::LINUX
        },
    };
    /// What Wine can run on this host.
    pub const WINE: Option<Platform> = match cfg!(all(unix, target_arch = "x86_64")) {
        true => Some(Platform::WINDOWS),
        false => None,
    };

    pub fn folder(self, version: Version) -> &'static str {
        self.folders[usize::from(version == Version::Three)]
    }
}
