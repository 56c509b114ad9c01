//! Keeps built FMUs in the user's cache folder, so that a model is compiled once.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fmi_system::{Diagnostic, Diagnostics};

use crate::file::{Generated, ModelFile};

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Checks and builds a model file. Returns the path of its FMU, and the findings that are no errors.
pub fn cached_fmu(path: &Path) -> Result<(PathBuf, Diagnostics), Diagnostics> {
    let generated = ModelFile::open(path)?.generate()?;
    let home =
        dirs::cache_dir().ok_or("there is no cache folder to build in; set XDG_CACHE_HOME")?;
    let fmu = generated.cached_in(&home.join("fmi-master/devs"))?;
    Ok((fmu, generated.findings))
}

impl Generated {
    /// The FMU's path in `folder`, which is made private. It is compiled unless it is there.
    pub fn cached_in(&self, folder: &Path) -> Result<PathBuf, Diagnostic> {
        let failed =
            |error| Diagnostic::new(format!("cannot cache in {}: {error}", folder.display()));
        fmi_os::file::make_private_folder(folder).map_err(failed)?;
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
