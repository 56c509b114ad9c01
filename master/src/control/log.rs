//! The command log: a CSV of `time,command,name,value`, which `--replay` reads.

use std::path::{Path, PathBuf};

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::words::count;
use fmi_sys::Value;
use fmi_system::{Port, Table};

use super::command::parse_changes;
use crate::record::{Cell, OutputFile, write_line};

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

    fn write(&self, out: &mut Vec<u8>, plan: &Plan) {
        let (time, command) = self.parts();
        let mut cells = [
            Cell::Number(time),
            Cell::Text(command),
            Cell::Empty,
            Cell::Empty,
        ];
        let Entry::Set { port, value, .. } = self else {
            return write_line(out, cells);
        };
        let (name, shown) = (plan.system.name(*port), value.to_string());
        cells[2] = Cell::Text(&name);
        cells[3] = match value {
            Value::String(text) => Cell::Text(text),
            _ => Cell::Typed(&shown),
        };
        write_line(out, cells);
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
    let is_late = |entry: &&Entry| match **entry {
        // A value is set before a step, and none follows the last point.
        Entry::Set { time, .. } => grid.index_from(time) >= grid.steps,
        Entry::Stop(time) => time > grid.stop,
        Entry::Pause(_) | Entry::Resume(_) => false,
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
