//! Opens each archive once, however many models use it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fmi_sys::{Fmu, Scratch};
use tempfile::TempDir;

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};
use crate::limits;

#[derive(Clone, Debug)]
pub enum FmuSource {
    Path(PathBuf),
    /// A DEVS file, which is built into an FMU.
    Devs(PathBuf),
    Open(Arc<Fmu>),
}

/// What loading a system needs from the program.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where SSP archives are unpacked. It must outlive the run, since their FMUs lie in it.
    pub scratch: &'a Scratch,
    /// Builds a DEVS file, and gives the path of its FMU with the findings that are no errors.
    pub build_devs: &'a dyn Fn(&Path) -> Built,
}

type Built = Result<(PathBuf, Diagnostics), Diagnostics>;

pub(crate) struct Opener<'a> {
    context: Context<'a>,
    opened: HashMap<PathBuf, Option<Arc<Fmu>>>,
    /// The folder of each unpacked archive, and the archive's name in messages.
    unpacked: Vec<(PathBuf, String)>,
    /// The user's own files that have been read, not those within archives.
    pub files: BTreeSet<PathBuf>,
    pub warnings: Vec<String>,
}

impl<'a> Opener<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        Self {
            context: *context,
            opened: HashMap::new(),
            unpacked: Vec::new(),
            files: BTreeSet::new(),
            warnings: Vec::new(),
        }
    }

    pub fn note_file(&mut self, path: &Path) {
        if self.package_of(path).is_none() {
            self.files.insert(path.to_owned());
        }
    }

    /// What is wrong with a file is reported once, at its first use. An FMU that cannot run here is
    /// still given, so that the names in it can be checked.
    pub fn open(
        &mut self,
        source: &FmuSource,
        at: &Location,
        problems: &mut Diagnostics,
    ) -> Option<Arc<Fmu>> {
        let path = match source {
            FmuSource::Open(fmu) => return Some(Arc::clone(fmu)),
            FmuSource::Path(path) | FmuSource::Devs(path) => path,
        };
        self.note_file(path);
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        if let Some(fmu) = self.opened.get(&key) {
            return fmu.clone();
        }
        let archive = match source {
            FmuSource::Devs(path) => problems.keep(self.build_devs(path, at)),
            _ => Some(path.clone()),
        };
        let open = |path| Fmu::open(path).map_err(|error| self.error(&error.to_string(), at));
        let fmu = archive.and_then(|path| problems.keep(open(path)));
        if let Some(Err(error)) = fmu.as_ref().map(Fmu::check_runnable) {
            problems.push(self.error(&error.to_string(), at));
        }
        self.opened.entry(key).or_insert(fmu.map(Arc::new)).clone()
    }

    fn build_devs(&mut self, path: &Path, at: &Location) -> Result<PathBuf, Diagnostics> {
        let place = |mut problem: Diagnostic| {
            if problem.at.span().is_none() {
                problem.at = at.clone();
            }
            problem
        };
        let placed = |findings: Diagnostics| {
            let errors = findings.iter().filter(|it| it.severity == Severity::Error);
            Diagnostics::from_iter(errors.cloned().map(place))
        };
        let (fmu, findings) = (self.context.build_devs)(path).map_err(placed)?;
        let (name, count) = (path.display(), findings.len());
        self.warnings.extend((count > 0).then(|| {
            format!("{name} has {count} warning(s) or undecided check(s); see `fmi-master devs check {name}`")
        }));
        Ok(fmu)
    }

    /// Unpacks an archive, and gives its folder.
    pub fn unpack(&mut self, archive: &Path, at: &Location) -> Result<PathBuf, Diagnostic> {
        self.note_file(archive);
        let name = self.name(archive);
        if self.unpacked.len() == limits::PACKAGES {
            return Err(at.over_limit(limits::PACKAGES, "archives"));
        }
        let folder = tempfile::tempdir_in(self.context.scratch.path()).map(TempDir::keep);
        let folder = folder.map_err(|error| at.error(format!("cannot unpack {name}: {error}")))?;
        fmi_sys::archive::extract(archive, &folder).map_err(|e| self.error(&e.to_string(), at))?;
        self.unpacked.push((folder.clone(), name));
        Ok(folder)
    }

    /// The folder of the unpacked archive that `path` lies in.
    pub fn package_of(&self, path: &Path) -> Option<&Path> {
        let mut folders = self.unpacked.iter().map(|(folder, _)| folder.as_path());
        folders.find(|folder| path.starts_with(folder))
    }

    /// A path as the user knows it: `car.ssp/resources/wheel.fmu`, not a temporary folder.
    pub fn name(&self, path: &Path) -> String {
        self.with_archive_names(&path.display().to_string())
    }

    fn with_archive_names(&self, text: &str) -> String {
        self.unpacked
            .iter()
            .fold(text.to_owned(), |text, (folder, name)| {
                text.replace(&folder.join("").display().to_string(), &format!("{name}/"))
            })
    }

    /// The errors of `fmi_sys` give their remedy on a second line.
    fn error(&self, error: &str, at: &Location) -> Diagnostic {
        let error = self.with_archive_names(error.trim_start_matches("error: "));
        match error.split_once("\n  ") {
            Some((cause, remedy)) if !remedy.contains('\n') => at.error(cause).help(remedy),
            _ => at.error(error),
        }
    }
}
