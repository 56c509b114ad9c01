//! A node's share of a run, with every name resolved to a slot.

use std::ops::Range;

use fmi_sys::Value;
use serde::{Deserialize, Serialize};

use crate::coupling::caller::CallerPlan;
use crate::coupling::extrapolation::Extrapolation;
use crate::coupling::watch::Watched;
use crate::exchange::MemberPlan;
use crate::grid::Grid;
use crate::modifier::Modifier;
use crate::samples::{Slots, TIME_SLOT};
use crate::sources::Source;
use crate::values::{Key, Values};

/// What the engine does, and the slots that it does it on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    pub grid: Grid,
    /// One step of the node, in order.
    pub operations: Vec<Op>,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<Outlet>,
    pub row: Slots,
    pub steps_per_row: u64,
    pub number_slots: usize,
    pub text_slots: usize,
    pub pacing: Option<Pacing>,
    /// What its one `Step` stands for, if this node calls all the models of the run.
    pub caller: Option<CallerPlan>,
    pub watched: Vec<Watched>,
}

impl Schedule {
    /// For a node that only hosts models, and takes no step by itself.
    pub fn idle(grid: Grid) -> Schedule {
        Schedule {
            grid,
            operations: Vec::new(),
            inlets: Vec::new(),
            outlets: Vec::new(),
            row: Slots::default(),
            steps_per_row: 1,
            number_slots: TIME_SLOT as usize + 1,
            text_slots: 0,
            pacing: None,
            caller: None,
            watched: Vec::new(),
        }
    }

    /// The node's slots at its start time.
    pub fn new_slots(&self) -> Values {
        let mut slots = Values::with_lengths(self.number_slots, self.text_slots);
        slots.numbers[TIME_SLOT as usize] = self.grid.start;
        slots
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// In the step from point k, waits until `k + offset` samples of the inlet have been loaded.
    /// An offset of 1 gives the values at k, and 2 those at k + 1.
    Await {
        inlet: usize,
        offset: u64,
    },
    /// First in a step: waits until the node is within a window of the acks on this inlet.
    Ack {
        inlet: usize,
        window: Window,
    },
    /// Steps these models, none of which needs another's new outputs.
    Step(Range<usize>),
    Send {
        outlet: usize,
    },
}

/// How many steps a node may run ahead: see `engine::flow_control`. A window of 1 is one ack per step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub least: u64,
    pub most: u64,
}

/// The receiving end of a channel, and the slots that its samples fill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inlet {
    pub channel: usize,
    pub slots: Slots,
}

/// The sending end of a channel. Sample k holds the values at point k; it has at least one number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outlet {
    pub channel: usize,
    pub slots: Slots,
    /// How many samples may wait to travel together while the node is busy with quick steps.
    pub batch: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pacing {
    /// Simulated seconds per second.
    pub factor: f64,
    /// Simulated seconds between global times.
    pub interval: f64,
    pub adaptive: Option<StepLimits>,
}

/// The steps that a node may take under `--sync adaptive`. All three are equal if it cannot
/// vary, and the run then ends after a whole number of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StepLimits {
    pub nominal: f64,
    pub min: f64,
    pub max: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelPlan {
    /// Its position in the system.
    pub index: usize,
    pub name: String,
    /// The same for all models of one FMU.
    pub archive: usize,
    /// Base steps for each step of this model.
    pub multiple: u64,
    pub start_time: f64,
    /// No step of the model ends later, even by rounding.
    pub stop_time: f64,
    /// The FMU is not to be told the stop time.
    pub is_open_ended: bool,
    /// How many units of the FMU's own time make a second. The engine counts in seconds.
    pub time_scale: f64,
    pub tolerance: Option<f64>,
    /// Whether NaN may travel along its connections.
    pub allows_nan: bool,
    /// It could tell one calling thread from another.
    pub is_thread_bound: bool,
    /// Set before initialization.
    pub start_values: Vec<(Key, Value)>,
    /// Set on entering initialization.
    pub start_inputs: Vec<(Key, Value)>,
    /// What a scenario sets before the first step from a point of the grid on, in order.
    pub changes: Vec<(u64, Key, Value)>,
    /// What a scenario does to values on their way in, and on their way out.
    pub input_modifiers: Vec<Modifier>,
    pub output_modifiers: Vec<Modifier>,
    pub inputs: Vec<(Key, Source)>,
    pub outputs: Vec<Output>,
    /// A Model Exchange FMU has one.
    pub exchange: Option<Box<MemberPlan>>,
    pub extrapolation: Option<Extrapolation>,
}

impl ModelPlan {
    /// The start and the stop time in the FMU's own unit, with room for the rounding of its steps.
    pub fn own_times(&self) -> [f64; 2] {
        let [start, stop] = [self.start_time, self.stop_time].map(|time| time * self.time_scale);
        let slack = if self.time_scale == 1.0 {
            0.0
        } else {
            4.0 * f64::EPSILON
        };
        [start, stop + slack * start.abs().max(stop.abs())]
    }

    pub fn input_keys(&self) -> Vec<Key> {
        self.inputs.iter().map(|(key, _)| *key).collect()
    }

    pub fn output_keys(&self) -> Vec<Key> {
        self.outputs.iter().map(|output| output.key).collect()
    }
}

/// What becomes of an output's slot from one step to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OutputKind {
    /// It holds the latest value.
    Value,
    /// It gathers events until their receiver, on the same node, takes them.
    WaitingEvents,
    /// It holds the events that leave the node in this step, and so is empty if the model rests.
    LeavingEvents,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Output {
    pub kind: OutputKind,
    pub key: Key,
    /// Filled as soon as the model has stepped.
    pub fresh: u32,
    /// Filled once the run has reached the end of that step. The same slot, if the multiple is 1.
    pub held: u32,
    /// It is the source of a connection, and not only recorded.
    pub is_connected: bool,
    /// The factor and offset of a connector that is recorded in another unit than the variable.
    pub scale: Option<[f64; 2]>,
}
