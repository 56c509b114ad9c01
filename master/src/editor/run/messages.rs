//! What a run has said, in bounded memory.

use serde::Serialize;

use crate::messages::Message;

const KEPT_PRINTED: usize = 1000;
const KEPT_TRACE: usize = 20_000;

#[derive(Default)]
pub struct Messages {
    pub lines: Vec<Line>,
    printed: usize,
    /// The first transitions of the DEVS models.
    pub trace: Vec<Step>,
    pub is_trace_cut: bool,
}

#[derive(Serialize)]
pub struct Line {
    kind: &'static str,
    text: String,
}

#[derive(Serialize)]
pub struct Step {
    model: String,
    text: String,
}

impl Messages {
    pub fn take(&mut self, message: Message) {
        match message {
            Message::Note(text) => self.push("note", text),
            Message::Warning(text) => self.push("warning", text),
            Message::Printed(text) => text.lines().for_each(|line| self.take_printed(line)),
            Message::Progress(_) => {}
        }
    }

    fn take_printed(&mut self, line: &str) {
        match line.split_once(": ") {
            Some((model, text)) if text.starts_with("trace ") => {
                self.is_trace_cut = self.trace.len() == KEPT_TRACE;
                if !self.is_trace_cut {
                    let (model, text) = (model.into(), text.into());
                    self.trace.push(Step { model, text });
                }
            }
            _ => {
                match self.printed {
                    ..KEPT_PRINTED => self.push("printed", line),
                    KEPT_PRINTED => self.push("note", "the models' further messages are left out"),
                    _ => {}
                }
                self.printed += 1;
            }
        }
    }

    fn push(&mut self, kind: &'static str, text: &str) {
        let text = text.into();
        self.lines.push(Line { kind, text });
    }
}
