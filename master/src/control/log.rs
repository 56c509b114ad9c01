//! The command log: a CSV of `time,command,name,value`, which `--replay` reads.

use std::path::{Path, PathBuf};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;
use fmi_sys::{BaseType, Value};
use fmi_system::{Diagnostics, Port, Table};

use super::command::parse_changes;
use crate::record::{Cell, OutputFile, write_line};

const HEADER: [&str; 4] = ["time", "command", "name", "value"];

/// A command, and the simulation time at which it took effect.
pub struct Entry {
    pub time: f64,
    pub action: Action,
}

#[derive(PartialEq)]
pub enum Action {
    Set(Port, Value),
    Pause,
    Resume,
    Stop,
}

impl Entry {
    fn command(&self) -> &'static str {
        match self.action {
            Action::Set(..) => "set",
            Action::Pause => "pause",
            Action::Resume => "resume",
            Action::Stop => "stop",
        }
    }

    pub fn describe(&self, plan: &Plan) -> String {
        let assignment = match &self.action {
            Action::Set(port, value) => format!(" {}={value}", plan.system.name(*port)),
            _ => String::new(),
        };
        format!("{}{assignment} at t = {} s", self.command(), self.time)
    }

    fn write(&self, out: &mut Vec<u8>, plan: &Plan) {
        let (time, command) = (Cell::Number(self.time), Cell::Text(self.command()));
        let Action::Set(port, value) = &self.action else {
            return write_line(out, [time, command, Cell::Empty, Cell::Empty]);
        };
        let (name, shown) = (plan.system.name(*port), value.to_string());
        let value = match value {
            Value::String(text) => Cell::Text(text),
            _ => Cell::Typed(&shown),
        };
        write_line(out, [time, command, Cell::Text(&name), value]);
    }
}

/// Where a run's commands are written down. The file stays as it is until the first one comes.
#[derive(Default)]
pub struct Log {
    file: Option<OutputFile>,
    /// The names to try, if there is no file yet.
    candidates: Vec<PathBuf>,
    unwritten: Vec<u8>,
    is_begun: bool,
}

impl Log {
    /// Fails now if the file cannot be written.
    pub fn at(path: &Path) -> Result<Log, Failure> {
        Ok(Log {
            file: Some(OutputFile::claim(path)?),
            ..Log::default()
        })
    }

    /// The first command takes the first of these files that no other run is writing.
    pub fn at_first_free(candidates: Vec<PathBuf>) -> Log {
        Log {
            candidates,
            ..Log::default()
        }
    }

    /// The replayed commands come before the first, so that a log always repeats the whole run.
    /// What cannot be written is kept for the next time.
    pub(super) fn append(
        &mut self,
        entry: &Entry,
        replayed: &[Entry],
        plan: &Plan,
    ) -> Result<(), Failure> {
        if !self.is_begun && self.unwritten.is_empty() {
            write_line(&mut self.unwritten, HEADER.map(Cell::Text));
            for entry in replayed {
                entry.write(&mut self.unwritten, plan);
            }
        }
        entry.write(&mut self.unwritten, plan);
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let none = Err(Failure::run("the command log has no free name"));
                let claim =
                    |file: Result<_, _>, path: &PathBuf| file.or_else(|_| OutputFile::claim(path));
                self.file.insert(self.candidates.iter().fold(none, claim)?)
            }
        };
        let (_, written) = file.append(&self.unwritten, &[self.unwritten.len()]);
        written.map_err(|error| {
            let name = file.name();
            Failure::run(format!("cannot write the command log {name}: {error}"))
        })?;
        self.unwritten.clear();
        self.is_begun = true;
        Ok(())
    }

    pub(super) fn written(self) -> Option<PathBuf> {
        Some(self.file.filter(|_| self.is_begun)?.path()?.into())
    }
}

/// Says which of a log's commands come too late to change the run.
pub fn warning(entries: &[Entry], plan: &Plan) -> Option<String> {
    let grid = &plan.timing.grid;
    let is_late = |entry: &&Entry| match entry.action {
        // A value is set before a step, and none follows the last point.
        Action::Set(..) => grid.index_from(entry.time) >= grid.steps,
        Action::Stop => entry.time > grid.stop,
        Action::Pause | Action::Resume => false,
    };
    let late = Vec::from_iter(entries.iter().filter(is_late));
    let first = late.first()?.describe(plan);
    let others = match late.len() - 1 {
        0 => String::new(),
        more => format!("; the same holds for {}", count(more, "more command")),
    };
    Some(format!(
        "the replayed command `{first}` has no effect, since no step follows the stop time of {} s{others}",
        grid.stop
    ))
}

pub fn read(path: &Path, plan: &Plan) -> Result<Vec<Entry>, Diagnostics> {
    let table = Table::read(path)?;
    let [time, command, name, value] = HEADER.map(|name| {
        let mut titles = table.header().iter();
        let position = titles.position(|title| title.eq_ignore_ascii_case(name));
        position.ok_or_else(|| {
            let message = format!("a command log needs a column `{name}`");
            let help = format!("its columns are {}", HEADER.join(", "));
            table.header_location(0).error(message).help(help)
        })
    });
    let (time_column, command, name, value) = (time?, command?, name?, value?);
    let mut entries = Vec::new();
    for row in table.rows() {
        let time = Some(row.number(time_column)?)
            .filter(|time| time.is_finite())
            .ok_or_else(|| row.location(time_column).error("this time is not finite"))?;
        let mut add = |action| entries.push(Entry { time, action });
        match row.text(command).to_ascii_lowercase().as_str() {
            "pause" => add(Action::Pause),
            "resume" => add(Action::Resume),
            "stop" => add(Action::Stop),
            "set" => {
                let ports = plan.system.find_all(&row.text(name));
                let text = match ports.map(|ports| plan.system.variable(ports[0]).base_type()) {
                    Ok(BaseType::String) => row.text(value),
                    _ => row.cell(value)?,
                };
                let changes = parse_changes(plan, &row.text(name), &text)
                    .map_err(|failure| row.location(name).error(failure.message))?;
                for (port, value) in changes {
                    add(Action::Set(port, value));
                }
            }
            other => {
                let (at, message) = (row.location(command), format!("`{other}` is no command"));
                let help = "the commands are set, pause, resume and stop";
                return Err(at.error(message).help(help).into());
            }
        }
    }
    Ok(entries)
}
