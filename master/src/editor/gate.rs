//! Decides who may use the editor: a page of its own origin that has its token.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sha2::{Digest, Sha256};
use tiny_http::Request;

use super::http::{Refusal, header};

pub struct Gate {
    port: u16,
    token: String,
    /// Other users can read the command line that starts a browser. So that gets this in place of
    /// the token, and it works once.
    ticket: String,
    is_ticket_used: AtomicBool,
}

pub enum Admitted<'a> {
    /// The rest of the path, after the token and its slash.
    To(&'a str),
    Redirect(String),
}

fn secret() -> io::Result<String> {
    let (high, low) = (fmi_os::random_id()?, fmi_os::random_id()?);
    Ok(format!("{high:016x}{low:016x}"))
}

/// The time that this takes tells nothing about the secret.
fn is_secret(given: &str, secret: &str) -> bool {
    Sha256::digest(given) == Sha256::digest(secret)
}

impl Gate {
    pub fn new(port: u16) -> io::Result<Gate> {
        Ok(Gate {
            port,
            token: secret()?,
            ticket: secret()?,
            is_ticket_used: AtomicBool::new(false),
        })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub fn address_for_one_visit(&self) -> String {
        format!("http://127.0.0.1:{}/{}", self.port, self.ticket)
    }

    pub fn admit<'a>(&self, request: &'a Request) -> Result<Admitted<'a>, Refusal> {
        // Another site can point its own name at this machine, but cannot send one of these.
        let hosts = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port));
        let host = header(request, "Host").filter(|host| hosts.iter().any(|it| it == host));
        let host = host.ok_or(Refusal::forbidden("the editor has another host name"))?;
        if header(request, "Origin").is_some_and(|it| it.strip_prefix("http://") != Some(host)) {
            return Err(Refusal::forbidden("only the editor's own page may call it"));
        }
        let path = request.url().split('?').next().unwrap_or_default();
        let path = path.strip_prefix('/').unwrap_or(path);
        let is_ticket =
            || is_secret(path, &self.ticket) && !self.is_ticket_used.swap(true, Relaxed);
        match path.split_once('/') {
            Some((token, rest)) if is_secret(token, &self.token) => Ok(Admitted::To(rest)),
            None if is_secret(path, &self.token) || is_ticket() => {
                Ok(Admitted::Redirect(format!("/{}/", self.token)))
            }
            _ => Err(Refusal::forbidden(
                "open the whole address that `fmi-master edit` printed",
            )),
        }
    }
}
