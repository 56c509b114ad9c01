//! One request of the page, with the file that it is about.

use std::io::Read;
use std::sync::MutexGuard;

use serde::de::DeserializeOwned;
use tiny_http::Request;

use super::file::OpenFile;
use super::folder::Shared;
use super::http::{self, Refusal};
use crate::locking::lock;

const MAX_JSON_BYTES: u64 = 64 << 20;

pub struct Call<'a> {
    /// What follows `api/` in its path.
    pub name: String,
    pub request: &'a mut Request,
    pub file: Shared,
}

impl Call<'_> {
    /// Other calls about the file wait for as long as this is held.
    pub fn file(&self) -> MutexGuard<'_, OpenFile> {
        lock(&self.file)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        http::query(self.request, name)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, Refusal> {
        let mut bytes = Vec::new();
        let mut body = self.request.as_reader().take(MAX_JSON_BYTES + 1);
        if body.read_to_end(&mut bytes)? as u64 > MAX_JSON_BYTES {
            return Err("the request is larger than the limit of 64 MiB".into());
        }
        serde_json::from_slice(&bytes).map_err(|error| {
            let message = error.to_string();
            let position = format!(" at line {} column {}", error.line(), error.column());
            message.trim_end_matches(&position).into()
        })
    }
}
