//! What a node and its FMUs print.

use std::collections::VecDeque;
use std::io::Read;

use fmi_os::process::Output as Pipe;

use crate::messages::{Listener, Message};

const KEPT_LINES: usize = 100;
const LONGEST_LINE: usize = 16 << 10;
const PIPE_BYTES: usize = 64 << 10;

/// What one process prints, passed on line by line.
pub struct Output {
    pub pipe: Pipe,
    pub is_closed: bool,
    listener: Listener,
    unfinished: Vec<u8>,
    recent: VecDeque<String>,
}

impl Output {
    pub fn new(pipe: Pipe, listener: Listener) -> Output {
        Output {
            pipe,
            is_closed: false,
            listener,
            unfinished: Vec::new(),
            recent: VecDeque::new(),
        }
    }

    /// Passes on what is in the pipe, and tells whether there was anything.
    pub fn forward(&mut self) -> bool {
        let before = self.unfinished.len();
        let read = (&mut self.pipe)
            .take(PIPE_BYTES as u64)
            .read_to_end(&mut self.unfinished);
        self.is_closed = read.is_ok_and(|length| length < PIPE_BYTES);
        let has_read = self.unfinished.len() > before;
        let whole = match self.unfinished.iter().rposition(|&byte| byte == b'\n') {
            _ if self.is_closed || self.unfinished.len() > PIPE_BYTES + LONGEST_LINE => {
                self.unfinished.len()
            }
            Some(last) => last + 1,
            None => 0,
        };
        if whole > 0 {
            let mut text = String::from_utf8_lossy(&self.unfinished[..whole]).into_owned();
            self.unfinished.drain(..whole);
            text.extend((!text.ends_with('\n')).then_some('\n'));
            self.listener.tell(Message::Printed(&text));
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            self.recent.extend(lines.map(String::from));
            self.recent
                .drain(..self.recent.len().saturating_sub(KEPT_LINES));
        }
        has_read
    }

    /// The last lines that `model` logged, or that none of the process's `models` did.
    pub fn last_messages(&self, model: Option<&str>, models: &[&str]) -> Vec<String> {
        let own = |line: &String| match line.split_once(": ") {
            Some((name, message)) if Some(name) == model => Some(message.to_owned()),
            Some((name, _)) if model.is_some() && models.contains(&name) => None,
            _ => Some(line.clone()),
        };
        let mut last: Vec<String> = self.recent.iter().rev().filter_map(own).take(3).collect();
        last.reverse();
        last
    }
}
