//! The FMUs and DEVS models that a system names, each read once for as long as it stays the same.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use fmi_devs::ModelFile;
use fmi_sys::Fmu;
use fmi_system::{Diagnostic, Diagnostics, FmuSource};

use super::ports::ModelType;

/// What tells that a file has changed.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok()?;
    Some((found.modified().ok()?, found.len()))
}

#[derive(Default)]
pub struct Library {
    entries: HashMap<PathBuf, Entry>,
    next_id: usize,
}

pub struct Entry {
    /// A file that has changed gets a new one, so the page can keep what it is told about each.
    pub id: usize,
    /// Its description alone, so that no check can set out to compile its sources.
    pub fmu: Option<Arc<Fmu>>,
    pub problems: Diagnostics,
    stamp: Stamp,
}

pub fn stand_in(fmu: &Fmu) -> Arc<Fmu> {
    Arc::new(Fmu::stand_in(fmu.description.clone()).with_interface(fmu.interface()))
}

fn read_fmu(path: &Path) -> (Option<Arc<Fmu>>, Diagnostics) {
    let fmu = Fmu::open(path);
    let error = match &fmu {
        Ok(fmu) => fmu.check_runnable().err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let error = error.map(|text| text.replace(&*path.to_string_lossy(), &name));
    let problem = error.map(|text| match text.split_once("\n  ") {
        Some((cause, remedy)) => Diagnostic::new(cause).help(remedy),
        None => Diagnostic::new(text),
    });
    let stand_in = fmu.ok().as_ref().map(stand_in);
    (stand_in, problem.into_iter().collect())
}

fn read_devs(path: &Path) -> (Option<Arc<Fmu>>, Diagnostics) {
    let model = ModelFile::open(path);
    let findings = match &model {
        Ok(model) => model.check().unwrap_or_else(|findings| findings),
        Err(findings) => findings.clone(),
    };
    let name = path.file_name().unwrap_or_default().display();
    let of_file = |finding: &Diagnostic| Diagnostic {
        subject: Some(match &finding.subject {
            Some(subject) => format!("{name}, {subject}").into(),
            None => name.to_string().into(),
        }),
        related: None,
        ..finding.clone()
    };
    let fmu = model.ok().and_then(|model| model.stand_in().ok());
    (fmu.map(Arc::new), findings.iter().map(of_file).collect())
}

impl Library {
    pub fn open(&mut self, source: &FmuSource) -> &Entry {
        let path = match source {
            FmuSource::Path(path) | FmuSource::Devs(path) => path,
            FmuSource::Open(fmu) => &fmu.path,
        };
        self.entries.entry(path.clone()).or_insert_with(|| {
            let stamp = stamp(path);
            let (fmu, problems) = match source {
                FmuSource::Path(path) => read_fmu(path),
                FmuSource::Devs(path) => read_devs(path),
                FmuSource::Open(fmu) => (Some(stand_in(fmu)), Diagnostics::default()),
            };
            self.next_id += 1;
            Entry {
                id: self.next_id,
                fmu,
                problems,
                stamp,
            }
        })
    }

    /// Says whether any file has changed.
    pub fn forget_changed(&mut self) -> bool {
        let count = self.entries.len();
        self.entries
            .retain(|path, entry| stamp(path) == entry.stamp);
        self.entries.len() < count
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.keys()
    }

    pub fn fmu(&self, id: usize) -> Option<Arc<Fmu>> {
        self.entries.values().find(|it| it.id == id)?.fmu.clone()
    }

    /// The ports and variables of the entries with these ids.
    pub fn types(&self, ids: &[usize]) -> Vec<Option<ModelType>> {
        let described = |id: &usize| Some(ModelType::of(&self.fmu(*id)?.description));
        ids.iter().map(described).collect()
    }
}
