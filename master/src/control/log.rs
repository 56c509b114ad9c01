//! The command log: a CSV of `time,command,name,value`, which `--replay` reads.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use fmi_sys::Value;
use fmi_system::{Port, Table, write_text_cell};

use super::command::parse_changes;
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

const HEADER: [&str; 4] = ["time", "command", "name", "value"];

/// A command, and the simulation time at which it took effect.
pub enum Entry {
    Set { time: f64, port: Port, value: Value },
    Pause(f64),
    Resume(f64),
    Stop(f64),
}

impl Entry {
    fn parts(&self) -> (f64, &'static str) {
        match *self {
            Entry::Set { time, .. } => (time, "set"),
            Entry::Pause(time) => (time, "pause"),
            Entry::Resume(time) => (time, "resume"),
            Entry::Stop(time) => (time, "stop"),
        }
    }

    pub fn describe(&self, plan: &Plan) -> String {
        let (time, command) = self.parts();
        match self {
            Entry::Set { port, value, .. } => {
                format!("set {}={value} at t = {time} s", plan.system.name(*port))
            }
            _ => format!("{command} at t = {time} s"),
        }
    }

    fn line(&self, plan: &Plan) -> String {
        let (time, command) = self.parts();
        let Entry::Set { port, value, .. } = self else {
            return format!("{time},{command},,\n");
        };
        let value = if let Value::String(text) = value {
            write_text_cell(text).into_owned()
        } else {
            value.to_string()
        };
        format!(
            "{time},{command},{},{value}\n",
            write_text_cell(&plan.system.name(*port))
        )
    }
}

pub(super) struct Log {
    path: PathBuf,
    file: Option<File>,
    unwritten: String,
}

impl Log {
    pub fn new(path: PathBuf) -> Log {
        Log {
            path,
            file: None,
            unwritten: String::new(),
        }
    }

    /// The replayed commands come before the first, so that a log always repeats the whole run.
    /// What cannot be written is kept for the next time.
    pub fn append(
        &mut self,
        entry: &Entry,
        replayed: &[Entry],
        plan: &Plan,
    ) -> Result<(), Failure> {
        if self.file.is_none() && self.unwritten.is_empty() {
            self.unwritten = HEADER.join(",") + "\n";
            self.unwritten
                .extend(replayed.iter().map(|entry| entry.line(plan)));
        }
        self.unwritten += &entry.line(plan);
        let unwritable = |error| {
            Failure::run(format!(
                "cannot write the command log {}: {error}",
                self.path.display()
            ))
        };
        let file = match &mut self.file {
            Some(file) => file,
            None => self
                .file
                .insert(File::create(&self.path).map_err(unwritable)?),
        };
        file.write_all(self.unwritten.as_bytes())
            .map_err(unwritable)?;
        self.unwritten.clear();
        Ok(())
    }

    pub fn written(self) -> Option<PathBuf> {
        self.file.map(|_| self.path)
    }
}

pub fn read(path: &Path, plan: &Plan) -> Result<Vec<Entry>, Failure> {
    let table = Table::read(path)?;
    let column = |name: &str| {
        let position = table
            .header()
            .iter()
            .position(|title| title.eq_ignore_ascii_case(name));
        let missing = || {
            table
                .header_location(0)
                .problem(format!("a command log needs a column `{name}`"))
                .help(format!("its columns are {}", HEADER.join(", ")))
        };
        position.ok_or_else(missing)
    };
    let [time, command, name, value] = HEADER.map(column);
    let read = || {
        let (time, command, name, value) = (time?, command?, name?, value?);
        let mut entries = Vec::new();
        for row in table.rows() {
            let at = Some(row.number(time)?)
                .filter(|time| time.is_finite())
                .ok_or_else(|| row.location(time).problem("this time is not finite"))?;
            match row.text(command).to_ascii_lowercase().as_str() {
                "pause" => entries.push(Entry::Pause(at)),
                "resume" => entries.push(Entry::Resume(at)),
                "stop" => entries.push(Entry::Stop(at)),
                "set" => {
                    let is_text = plan.system.find_all(&row.text(name)).is_ok_and(|ports| {
                        plan.system.variable(ports[0]).base_type() == fmi_sys::BaseType::String
                    });
                    let text = if is_text {
                        row.text(value)
                    } else {
                        row.cell(value)?
                    };
                    let changes = parse_changes(plan, &row.text(name), &text)
                        .map_err(|failure| row.location(name).problem(failure.message))?;
                    entries.extend(changes.into_iter().map(|(port, value)| Entry::Set {
                        time: at,
                        port,
                        value,
                    }));
                }
                other => {
                    return Err(row
                        .location(command)
                        .problem(format!("`{other}` is no command"))
                        .help("the commands are set, pause, resume and stop"));
                }
            }
        }
        Ok(entries)
    };
    read().map_err(|problem| fmi_system::Problems::from(problem).into())
}
