//! Loads FMUs into this process, each as the model that fits its kind.

mod board;
mod clock;
mod co_simulation;
mod event_mode;
mod exchange;
mod hosted;
mod lanes;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Model};
use fmi_sys::{Call, Instance, Options, Status, Unpacked};
use serde::{Deserialize, Serialize};

use crate::shm::Segment;
use board::Board;
pub(crate) use board::CALLING;
use co_simulation::CoSimulation;
use event_mode::WithEvents;
pub(crate) use exchange::companion::COMPANION_ARGUMENT;
use exchange::companion::{self, Companion};
use exchange::{Gathering, Local, Part};
use hosted::Hosted;

/// How much FMUs are to say.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Logging {
    /// Turns on the FMUs' own logging.
    pub debug: bool,
    /// Prints every FMI call, with its arguments and status.
    pub calls: bool,
}

/// Takes what FMUs log, as whole lines that each start with the model's name.
pub type Printer = Arc<dyn Fn(&str) + Send + Sync>;

pub struct Loader {
    logging: Logging,
    printer: Printer,
    segment: Option<Segment>,
    /// For each archive, whether one of its instances has returned Fatal.
    condemned: HashMap<usize, Arc<AtomicBool>>,
    gathering: Gathering,
}

impl Loader {
    /// The models show their calls in `segment`, if this process has a supervisor.
    pub fn new(logging: Logging, printer: Printer, segment: Option<Segment>) -> Loader {
        Loader {
            logging,
            printer,
            segment,
            condemned: HashMap::new(),
            gathering: Gathering::default(),
        }
    }

    /// Instantiates the FMU, and takes it into initialization with its start values.
    pub fn load(&mut self, plan: &ModelPlan, fmu: &Unpacked) -> Result<Box<dyn Model>, Fault> {
        if let Some(member) = plan.exchange.as_deref() {
            let part: Box<dyn Part> = if member.is_apart {
                let board = Board::new(self.segment.clone(), plan.index, fmu);
                Box::new(Companion::launch((plan, fmu), self.logging, board)?)
            } else {
                Box::new(Local::new(plan, fmu, self.instantiate(plan, fmu)?)?)
            };
            return Ok(Box::new(self.gathering.add((plan, member), fmu, part)?));
        }
        let mut hosted = self.instantiate(plan, fmu)?;
        hosted.enter_initialization(plan, &fmu.structural)?;
        Ok(match hosted.instance().has_event_mode() {
            true => Box::new(WithEvents::new(plan, fmu, hosted)),
            false => Box::new(CoSimulation::new(plan, hosted)),
        })
    }

    fn instantiate(&mut self, plan: &ModelPlan, fmu: &Unpacked) -> Result<Hosted, Fault> {
        let (name, printer) = (plan.name.clone(), self.printer.clone());
        let log = move |status: Status, message: &str| printer(&lines(&name, status, message));
        let warn = log.clone();
        let options = Options {
            log: Box::new(move |status, _, message| log(status, message)),
            trace_calls: self.logging.calls,
            debug_logging: self.logging.debug,
        };
        let board = Board::new(self.segment.clone(), plan.index, fmu);
        board.enter(Call::Instantiate);
        let instance = Instance::new(fmu, &plan.name, options);
        board.leave();
        let instance = instance.map_err(|error| Fault {
            bad_input: true,
            ..Fault::new(error)
        })?;
        let is_condemned = self.condemned.entry(plan.archive).or_default().clone();
        let warn = Box::new(move |message: &str| warn(Status::Warning, message));
        Ok(Hosted::new(instance, is_condemned, board, warn))
    }
}

/// Hosts one Model Exchange FMU for the node that has started this process.
pub(crate) fn play_companion() -> io::Result<()> {
    companion::serve(|plan, fmu, logging| {
        let print = |lines: &str| drop(io::stderr().write_all(lines.as_bytes()));
        let hosted = Loader::new(logging, Arc::new(print), None).instantiate(plan, fmu)?;
        Local::new(plan, fmu, hosted)
    })
}

/// Each line starts with the model's name, which is how the supervisor finds its last messages.
fn lines(model: &str, status: Status, message: &str) -> String {
    let level = match status {
        Status::Ok => String::new(),
        _ => format!("{status}: "),
    };
    let line = |line| format!("{model}: {level}{line}\n");
    message.lines().map(line).collect()
}
