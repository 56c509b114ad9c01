//! What a run has to say while it goes. The library prints nothing itself.

use std::fmt::Display;
use std::sync::Arc;

use fmi_sys::Status;

#[derive(Clone, Copy, Debug)]
pub enum Message<'a> {
    Note(&'a str),
    Warning(&'a str),
    /// Whole lines that FMUs have printed or logged. A logged one starts with its model's name.
    Printed(&'a str),
    /// How far the work has got. It comes many times a second, and replaces the one before.
    Progress(&'a str),
}

impl Message<'_> {
    /// The status with which an FMU logged this one of its printed lines.
    pub fn status_of(line: &str) -> Status {
        match line.split(": ").nth(1) {
            Some("Warning") => Status::Warning,
            Some("Discard") => Status::Discard,
            Some("Error") => Status::Error,
            Some("Fatal") => Status::Fatal,
            _ => Status::Ok,
        }
    }
}

/// Takes the messages, from any thread. The default drops them.
#[derive(Clone)]
pub struct Listener(Arc<dyn Fn(Message) + Send + Sync>);

impl Listener {
    pub fn new(listen: impl Fn(Message) + Send + Sync + 'static) -> Listener {
        Listener(Arc::new(listen))
    }

    pub fn tell(&self, message: Message) {
        (self.0)(message);
    }

    pub fn note(&self, text: impl Display) {
        self.tell(Message::Note(&text.to_string()));
    }

    pub fn warn(&self, text: impl Display) {
        self.tell(Message::Warning(&text.to_string()));
    }

    /// For runs that are only a part of the work.
    pub fn without_progress(&self) -> Listener {
        let listener = self.clone();
        Listener::new(move |message| {
            if !matches!(message, Message::Progress(_)) {
                listener.tell(message);
            }
        })
    }
}

impl Default for Listener {
    fn default() -> Listener {
        Listener::new(|_| {})
    }
}
