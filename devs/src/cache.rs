//! Keeps built FMUs in the user's cache folder, so that a model is compiled once.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::file::Generated;
use crate::{Error, ModelFile, Severity};

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Checks and builds a model file, and returns the path of its FMU. What the checks leave
/// undecided goes to standard error.
pub fn cached_fmu(path: &Path) -> Result<PathBuf, Error> {
    let file = ModelFile::open(path)?;
    let generated = file.generate()?;
    let count = |severity| {
        generated
            .findings
            .iter()
            .filter(|f| f.severity == severity)
            .count()
    };
    if !generated.findings.is_empty() {
        eprintln!(
            "warning: {0} has {1} warning(s) and {2} undecided check(s); see `fmi-master devs check {0}`",
            path.display(),
            count(Severity::Warning),
            count(Severity::Undecided),
        );
    }
    let home = dirs::cache_dir().ok_or_else(|| {
        Error::Usage("there is no cache folder to build in; set XDG_CACHE_HOME".into())
    })?;
    generated.cached_in(&home.join("fmi-master/devs"))
}

impl Generated {
    /// The FMU's path in `folder`, which is made private. It is compiled unless it is there.
    pub fn cached_in(&self, folder: &Path) -> Result<PathBuf, Error> {
        // Only its owner can change a folder's mode, so this also refuses somebody else's.
        (DirBuilder::new().recursive(true).mode(0o700).create(folder))
            .and_then(|()| fs::set_permissions(folder, fs::Permissions::from_mode(0o700)))
            .map_err(Error::file("make the private cache folder", folder))?;
        let fmu = folder.join(format!("{}.fmu", self.key()));
        if File::open(&fmu)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .is_err()
        {
            // Runs that race here each build the same model, and the rename is atomic.
            replace(&fmu, &self.compile()?)?;
            forget_unused(folder);
        }
        Ok(fmu)
    }

    fn key(&self) -> String {
        let digest = Sha256::new()
            .chain_update(self.guid())
            .chain_update(fmus::fingerprint());
        format!("{:x}", digest.finalize())
    }
}

fn forget_unused(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let used = entry.metadata().and_then(|metadata| metadata.modified());
        if used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
            // Another run may have removed it first.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Writes a whole file or nothing.
fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(Error::file("write", path))
}
