//! A file that is open in the editor, and all that the page is told about it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fmi_devs::{Drawing, ModelFile};
use fmi_sim::Failure;
use fmi_system::{Diagnostics, Draft, Source, System};
use serde::Serialize;

use super::document::{Data, Document, disk};
use super::finding::Finding;
use super::http::{Answer, Reply};
use super::kind::Kind;
use super::system::{self, Import, Library};
use crate::supervise::Hosting;

enum Content {
    Toml(Document),
    Imported(Box<Import>),
}

pub struct OpenFile {
    path: PathBuf,
    /// Its path from the editor's folder.
    pub name: String,
    pub kind: Kind,
    content: Content,
    pub library: Library,
    /// Counts the changes, so that an edit to a state which has passed can be refused.
    pub revision: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct State<'a> {
    file: &'a str,
    kind: Kind,
    revision: u64,
    text: &'a str,
    data: Option<Data>,
    view: serde_json::Value,
    findings: Vec<Finding>,
    is_saved: bool,
    is_read_only: bool,
    has_conflict: bool,
    can_undo: bool,
    can_redo: bool,
}

impl OpenFile {
    pub fn open(path: PathBuf, name: String, hosting: &Hosting) -> Result<OpenFile, String> {
        let kind = Kind::of(&path).ok_or(format!(
            "cannot tell what kind of file {name} is\n  give a .toml, .devs.toml, .fmu, .ssp or .ssd file, or an OspSystemStructure.xml"
        ))?;
        let content = match kind {
            Kind::Imported if !path.is_file() => return Err(format!("there is no file {name}")),
            Kind::Imported => Content::Imported(Box::new(Import::read(&path, hosting))),
            _ => Content::Toml(Document::open(&path)?),
        };
        Ok(OpenFile {
            path,
            name,
            kind,
            content,
            library: Library::default(),
            revision: 0,
        })
    }

    pub fn document(&mut self) -> Result<&mut Document, String> {
        match &mut self.content {
            Content::Toml(document) => Ok(document),
            Content::Imported(_) => Err("only a TOML file can be edited, so make one first".into()),
        }
    }

    pub fn import(&self) -> Result<&Import, String> {
        match &self.content {
            Content::Imported(import) => Ok(import),
            Content::Toml(_) => Err("this is a TOML file already".into()),
        }
    }

    /// Notices changes to the file and to those that it names.
    pub fn look_at_disk(&mut self, hosting: &Hosting) -> Result<(), String> {
        let has_changed = match &mut self.content {
            Content::Toml(document) => document.look_at_disk()?,
            Content::Imported(import) if import.is_current() => false,
            Content::Imported(import) => {
                **import = Import::read(&self.path, hosting);
                true
            }
        };
        self.revision += u64::from(self.library.forget_changed() || has_changed);
        Ok(())
    }

    pub fn snapshot(&self) -> Snapshot {
        let text = match &self.content {
            Content::Toml(document) => document.history.text(),
            Content::Imported(import) => &import.text,
        };
        Snapshot {
            path: self.path.clone(),
            kind: self.kind,
            source: Source::new(&self.name, text),
        }
    }

    pub fn state(&mut self, hosting: &Hosting) -> Answer {
        let source = self.snapshot().source;
        let parsed = toml_edit::Document::parse(source.text.as_str()).ok();
        let root = parsed.as_ref().map(|it| it.as_item());
        // Only a document that has let go of its text knows how its numbers are spelled.
        let data = parsed.clone().map(|it| Data::of(it.into_mut().as_item()));
        let located = |problems: Diagnostics| {
            Vec::from_iter(problems.iter().map(|it| Finding::of(it, &source, root)))
        };
        let (view, mut findings) = match &self.content {
            Content::Imported(import) => {
                let (view, findings) = import.describe(data.as_ref(), &mut self.library);
                (serde_json::to_value(view), findings)
            }
            Content::Toml(_) if self.kind == Kind::Devs => {
                let mut view = Drawing::of(&source);
                let problems = std::mem::take(&mut view.findings);
                (serde_json::to_value(view), located(problems))
            }
            Content::Toml(_) => {
                let (folder, context) = (disk::folder_of(&self.path), hosting.context());
                let (view, problems, remarks) =
                    system::describe(&source, data.as_ref(), folder, &mut self.library, &context);
                let findings = [located(problems), remarks].concat();
                (serde_json::to_value(view), findings)
            }
        };
        let document = match &self.content {
            Content::Toml(document) => Some(document),
            Content::Imported(_) => None,
        };
        let is = |test: fn(&Document) -> bool| document.is_some_and(test);
        if is(|it| it.is_garbled) {
            let text = "this file is not UTF-8 text\nsave it with the encoding UTF-8";
            findings.insert(0, Finding::new("error", text, Vec::new()));
        } else if is(|it| it.history.text().trim().is_empty()) {
            findings.clear();
        }
        Reply::json(&State {
            file: &self.name,
            kind: self.kind,
            revision: self.revision,
            text: &source.text,
            data,
            view: view.map_err(|error| error.to_string())?,
            findings,
            is_saved: document.is_none_or(Document::is_saved),
            is_read_only: document.is_none_or(|it| it.is_garbled),
            has_conflict: is(|it| it.has_conflict),
            can_undo: is(|it| it.history.can_undo()),
            can_redo: is(|it| it.history.can_redo()),
        })
    }
}

/// What the page shows at one moment, with the edits that are not saved.
pub struct Snapshot {
    pub path: PathBuf,
    kind: Kind,
    source: Arc<Source>,
}

impl Snapshot {
    /// Loads it as `run` would, and so compiles its DEVS models.
    pub fn load(&self, hosting: &Hosting) -> Result<System, Failure> {
        let build_devs = &|_: &Path| ModelFile::parse(&self.source)?.cached_fmu();
        let mut context = hosting.context();
        Ok(match self.kind {
            Kind::System => {
                Draft::from_toml(&self.source, disk::folder_of(&self.path))?.resolve(&context)?
            }
            Kind::Devs => {
                context.build_devs = build_devs;
                fmi_system::load(&self.path, &context)?
            }
            Kind::Imported => hosting.load(&self.path)?,
        })
    }
}
