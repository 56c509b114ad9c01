//! What the page can ask for.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use tiny_http::{Method, Request};

use super::call::Call;
use super::document::{Document, Edit};
use super::folder::Folder;
use super::gate::{Admitted, Gate};
use super::http::{self, Answer, Refusal, Reply};
use super::run::Runs;
use super::{assets, system};
use crate::supervise::Hosting;

pub struct Routes {
    pub gate: Gate,
    pub folder: Folder,
    pub hosting: Hosting,
    pub runs: Runs,
}

#[derive(Deserialize)]
struct Change {
    /// The state that the page had when it asked.
    revision: u64,
    #[serde(default)]
    edits: Vec<Edit>,
}

impl Routes {
    pub fn answer(&self, request: &mut Request) -> Answer {
        let path = match self.gate.admit(request)? {
            Admitted::To(path) => path,
            Admitted::Redirect(to) => return Reply::redirect(to),
        };
        let Some(name) = path.strip_prefix("api/").map(String::from) else {
            return assets::serve(path);
        };
        let file = self
            .folder
            .file(http::query(request, "file"), &self.hosting)?;
        self.route(&mut Call {
            name,
            request,
            file,
        })
    }

    fn route(&self, call: &mut Call) -> Answer {
        let (folder, hosting) = (&self.folder, &self.hosting);
        let is_post = *call.request.method() == Method::Post;
        match call.name.clone().as_str() {
            "state" => self.state(call),
            "files" => Reply::json(&folder.list()),
            name if name.starts_with("run/") => self.runs.answer(call, hosting),
            name if !is_post => Err(Refusal::unknown(name)),
            "edit" => self.change(call, |document, edits| document.edit(edits)),
            "undo" => self.change(call, |document, _| {
                document.history.undo();
                Ok(())
            }),
            "redo" => self.change(call, |document, _| {
                document.history.redo();
                Ok(())
            }),
            "save" => self.change(call, |document, _| document.save()),
            "reload" => self.change(call, |document, _| document.reload()),
            "save-copy" => {
                let copy = call.file().document()?.save_copy("copy")?;
                Reply::json(&folder.name_of(&copy))
            }
            "upload" => {
                let name = call.query("name").unwrap_or_default();
                Reply::json(&folder.add(&name, call.request.as_reader())?)
            }
            "layout" => Reply::json(&fmi_devs::layout::layout(&call.json()?)?),
            "system/types" => {
                let ids: Vec<usize> = call.json()?;
                Reply::json(&call.file().library.types(&ids))
            }
            "system/misfits" => {
                let pairs: Vec<_> = call.json()?;
                let library = &call.file().library;
                Reply::json(&system::misfits(&pairs, library, &hosting.context()))
            }
            "system/export" => {
                let boxes: Vec<_> = call.json()?;
                let snapshot = call.file().snapshot();
                let system = snapshot.load(hosting)?;
                let (archive, notes) = system::export(&system, &snapshot.path, &boxes, hosting)?;
                Reply::json(&json!({ "archive": BASE64_STANDARD.encode(archive), "notes": notes }))
            }
            "system/convert" => {
                let written = call.file().import()?.convert(hosting)?;
                Reply::json(&folder.name_of(&written))
            }
            name => Err(Refusal::unknown(name)),
        }
    }

    /// The file's state, or `null` if that is still the one which the page knows.
    fn state(&self, call: &Call) -> Answer {
        let mut file = call.file();
        file.look_at_disk(&self.hosting)?;
        match call.query("known") == Some(file.revision.to_string()) {
            true => Reply::json(&()),
            false => file.state(&self.hosting),
        }
    }

    fn change(
        &self,
        call: &mut Call,
        apply: fn(&mut Document, &[Edit]) -> Result<(), String>,
    ) -> Answer {
        let Change { revision, edits } = call.json()?;
        let mut file = call.file();
        if revision != file.revision {
            return Err("the file has changed in the meantime, so please do that again".into());
        }
        // Even a save that is refused may have found a change on disk.
        file.revision += 1;
        apply(file.document()?, &edits)?;
        file.state(&self.hosting)
    }
}
