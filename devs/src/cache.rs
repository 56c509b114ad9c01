//! Keeps built FMUs in the user's cache folder, so that a model is compiled once.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fmi_system::{Diagnostic, Diagnostics};

use crate::file::{Generated, ModelFile};

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Checks and builds a model file, and returns the path of its FMU. What the checks leave
/// undecided goes to standard error.
pub fn cached_fmu(path: &Path) -> Result<PathBuf, Diagnostics> {
    let generated = ModelFile::open(path)?.generate()?;
    if !generated.findings.is_empty() {
        eprintln!(
            "warning: {0} has {1} warning(s) or undecided check(s); see `fmi-master devs check {0}`",
            path.display(),
            generated.findings.len(),
        );
    }
    let home =
        dirs::cache_dir().ok_or("there is no cache folder to build in; set XDG_CACHE_HOME")?;
    Ok(generated.cached_in(&home.join("fmi-master/devs"))?)
}

impl Generated {
    /// The FMU's path in `folder`, which is made private. It is compiled unless it is there.
    pub fn cached_in(&self, folder: &Path) -> Result<PathBuf, Diagnostic> {
        let failed =
            |error| Diagnostic::new(format!("cannot cache in {}: {error}", folder.display()));
        // Only its owner can change a folder's mode, so this also refuses somebody else's.
        (DirBuilder::new().recursive(true).mode(0o700).create(folder))
            .and_then(|()| fs::set_permissions(folder, fs::Permissions::from_mode(0o700)))
            .map_err(failed)?;
        let fmu = folder.join(format!("{}.fmu", self.guid()));
        let existing = File::options().append(true).open(&fmu);
        if existing
            .and_then(|file| file.set_modified(SystemTime::now()))
            .is_err()
        {
            // Runs that race here each build the same model, and the rename is atomic.
            replace(&fmu, &self.compile()?).map_err(failed)?;
            forget_unused(folder);
        }
        Ok(fmu)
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
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
