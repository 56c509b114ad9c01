//! One request of the page, with the file that it is about.

use std::sync::MutexGuard;

use serde::de::DeserializeOwned;
use tiny_http::Request;

use super::file::OpenFile;
use super::folder::{Shared, lock};
use super::http::{self, Refusal};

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
        http::json(self.request)
    }
}
