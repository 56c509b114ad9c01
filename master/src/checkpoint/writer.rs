//! Writes each checkpoint once the rows before it are in the result. As the last of the sinks, it
//! works on the recorder's thread, which may wait for a disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use fmi_sim::Failure;
use fmi_sim::coupling::{Abilities, culprits};
use fmi_sim::engine::Saving;
use fmi_sim::grid::Grid;
use fmi_sim::plan::Plan;
use fmi_sim::stepper::state::Saved;
use num_integer::gcd;

use super::file::{Checkpoint, columns};
use super::origin::Origin;
use super::result::Prefix;
use crate::record::Sink;
use crate::supervise::Saves;

pub struct Writer {
    /// The latest that was written, with no models before the first.
    checkpoint: Checkpoint,
    grid: Grid,
    states: Receiver<Saved>,
    waiting: Option<Saved>,
    result: Option<(PathBuf, Prefix)>,
    /// The rows that the result had, the number of this run's first row, and its rows so far.
    earlier_rows: u64,
    first_row: u64,
    rows: u64,
}

/// Refuses a run that cannot be saved.
fn check(plan: &Plan) -> Result<(), Failure> {
    if plan.timing.is_adaptive {
        return Err(Failure::input(
            "--checkpoint needs all models to keep one time, and under --sync adaptive each keeps its own\n  leave out --sync adaptive",
        ));
    }
    match culprits(&plan.system.models, |it| !Abilities::of(it).serializes) {
        None => Ok(()),
        Some(names) => Err(Failure::input(format!(
            "--checkpoint needs the state of every model, and {names} cannot serialize it\n  \
             export the FMU with canGetAndSetFMUstate and canSerializeFMUstate"
        ))),
    }
}

/// The least number of base steps after which every model has ended a step.
fn common_step(plan: &Plan) -> u64 {
    let multiples = plan.timing.multiples.iter();
    multiples.fold(1, |common, &multiple| {
        (common / gcd(common, multiple)).saturating_mul(multiple)
    })
}

impl Writer {
    /// `result` is the file that an earlier sink writes the rows to.
    pub fn new(
        plan: &Plan,
        path: &Path,
        interval: Option<f64>,
        result: Option<&Path>,
        resumed: Option<&Checkpoint>,
    ) -> Result<(Writer, Saves), Failure> {
        check(plan)?;
        let (grid, unit) = (plan.timing.grid, common_step(plan));
        let last = grid.trimmed(unit).steps;
        if last == 0 || path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Failure::input(match last {
                0 => "--checkpoint saves a run where all models end a whole step, and this run ends before that\n  give a later --stop-time".into(),
                _ => format!("cannot write {}\n  a checkpoint needs an ordinary file", path.display()),
            }));
        }
        let units = |span: f64| (span / grid.span_of(unit) - 1e-9).ceil().max(1.0) as u64;
        let every = interval.map_or(u64::MAX, |span| units(span).saturating_mul(unit));
        let result = result.filter(|path| path.is_file());
        let prefix = match resumed.zip(result) {
            Some((resumed, result)) => resumed.prefix_of(plan, result)?.unwrap_or_default(),
            None => Prefix::default(),
        };
        let (steps_per_row, (sender, states)) = (plan.timing.steps_per_row, channel());
        let writer = Writer {
            checkpoint: Checkpoint {
                time: grid.start,
                origin: Origin::of(plan),
                saved: Saved::default(),
                columns: columns(plan),
                steps_per_row,
                result: None,
                // Renaming would replace a link, and not the file that it stands for.
                path: path.canonicalize().unwrap_or(path.into()),
            },
            grid,
            states,
            waiting: None,
            earlier_rows: prefix.rows(),
            first_row: resumed.map_or(0, |it| it.saved.point.div_ceil(steps_per_row)),
            rows: 0,
            result: result.map(|path| (path.into(), prefix)),
        };
        let saves = Saves {
            when: Saving { every, last },
            unit,
            writer: sender,
        };
        Ok((writer, saves))
    }

    /// The time of the latest checkpoint that it has written.
    pub fn saved_at(&self) -> Option<f64> {
        Some(self.checkpoint.time).filter(|_| !self.checkpoint.saved.models.is_empty())
    }

    /// Of this run. A resumed run writes the row at the point itself again.
    fn rows_before(&self, point: u64) -> u64 {
        let row = point.div_ceil(self.checkpoint.steps_per_row);
        row.saturating_sub(self.first_row)
    }

    fn write(&mut self, saved: Saved) -> io::Result<()> {
        let rows = self.earlier_rows + self.rows_before(saved.point);
        self.checkpoint.result = match self.result.as_mut().filter(|_| rows > 0) {
            Some((path, prefix)) => Some(prefix.extend(path, rows)?.ok_or_else(|| {
                io::Error::other(format!("{} lacks rows before it", path.display()))
            })?),
            None => None,
        };
        (self.checkpoint.time, self.checkpoint.saved) = (self.grid.time(saved.point), saved);
        self.checkpoint.write()
    }
}

impl Sink for Writer {
    fn row(&mut self, _: f64, _: &[f64], _: &[String]) -> io::Result<()> {
        self.rows += 1;
        Ok(())
    }

    /// Of several that are due, only the latest is written.
    fn flush(&mut self) -> io::Result<()> {
        let mut due = None;
        while let Some(saved) = self.waiting.take().or_else(|| self.states.try_recv().ok()) {
            if self.rows_before(saved.point) > self.rows {
                self.waiting = Some(saved);
                break;
            }
            due = Some(saved);
        }
        due.map_or(Ok(()), |saved| self.write(saved))
            .map_err(|error| {
                self.checkpoint.saved = Saved::default();
                let path = self.checkpoint.path.display();
                io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
            })
    }
}
