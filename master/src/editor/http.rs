//! What a route is given, and what it answers.

use std::fs::File;
use std::io;

use fmi_sim::Failure;
use fmi_system::Diagnostics;
use serde::Serialize;
use tiny_http::{Header, Request, Response, ResponseBox};

/// The page may load nothing but its own files, and no other page may frame or embed them.
const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
];

pub type Answer = Result<Reply, Refusal>;

pub struct Reply(ResponseBox);

impl Reply {
    fn with_header(mut self, (name, value): (&str, &str)) -> Reply {
        if let Ok(header) = Header::from_bytes(name, value) {
            self.0.add_header(header);
        }
        self
    }

    pub fn bytes(mime: &str, body: Vec<u8>) -> Answer {
        Ok(Reply(Response::from_data(body).boxed()).with_header(("Content-Type", mime)))
    }

    /// It is sent as it is read, so it may be of any size.
    pub fn file(mime: &str, file: File) -> Answer {
        Ok(Reply(Response::from_file(file).boxed()).with_header(("Content-Type", mime)))
    }

    pub fn json(value: &impl Serialize) -> Answer {
        let body = serde_json::to_vec(value).map_err(io::Error::from)?;
        Reply::bytes("application/json", body)
    }

    pub fn redirect(to: String) -> Answer {
        Ok(Reply(Response::empty(303).boxed()).with_header(("Location", &to)))
    }
}

/// Why a request is not met, in words for the user.
#[derive(Debug)]
pub struct Refusal {
    status: u16,
    message: String,
}

impl Refusal {
    pub fn forbidden(message: impl Into<String>) -> Refusal {
        Refusal {
            status: 403,
            message: message.into(),
        }
    }

    pub fn unknown(name: &str) -> Refusal {
        Refusal {
            status: 404,
            message: format!("the editor has no {name}"),
        }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal {
            status: 400,
            message,
        }
    }
}

impl From<&str> for Refusal {
    fn from(message: &str) -> Refusal {
        message.to_owned().into()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Refusal {
        failure.message.into()
    }
}

impl From<Diagnostics> for Refusal {
    fn from(problems: Diagnostics) -> Refusal {
        Failure::from(problems).into()
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        error.to_string().into()
    }
}

pub fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    let found = request.headers().iter().find(|it| it.field.equiv(name));
    found.map(|it| it.value.as_str())
}

pub fn query(request: &Request, name: &str) -> Option<String> {
    let (_, query) = request.url().split_once('?')?;
    let found = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name);
    found.map(|(_, value)| value.into_owned())
}

pub fn respond(request: Request, answer: Answer) {
    let reply = answer.unwrap_or_else(|Refusal { status, message }| {
        let response = Response::from_data(message).with_status_code(status);
        Reply(response.boxed()).with_header(("Content-Type", "text/plain; charset=utf-8"))
    });
    let Reply(response) = HEADERS.into_iter().fold(reply, Reply::with_header);
    // A page that has been closed takes no answer, and needs none.
    let _ = request.respond(response.with_chunked_threshold(usize::MAX));
}
