//! One FMU of a group: its mode, its part of the vectors, and its events.

use std::collections::HashMap;
use std::ops::Range;

use fmi_sim::exchange::MemberPlan;
use fmi_sim::{Fault, Key, Values};
use fmi_sys::{Capabilities, Unpacked, Version};
use serde::{Deserialize, Serialize};

use super::part::{Give, Part, Take};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Initialization,
    Event,
    Continuous,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Events {
    /// It is to have another round of an event.
    pub is_due: bool,
    /// That of its next time event, or infinity.
    pub next_time: f64,
    pub asks_to_end: bool,
    /// Whether each indicator was positive after its last event.
    sides: Vec<bool>,
}

pub struct Member {
    part: Box<dyn Part>,
    /// Its position in the system.
    pub index: usize,
    pub plan: MemberPlan,
    version: Version,
    pub capabilities: Capabilities,
    pub mode: Mode,
    pub events: Events,
    /// Where its states and indicators are among the group's.
    pub states: Range<usize>,
    pub indicators: Range<usize>,
    readings: Vec<f64>,
    lists: HashMap<Vec<Key>, usize>,
}

impl Member {
    pub fn new(part: Box<dyn Part>, index: usize, plan: MemberPlan, fmu: &Unpacked) -> Member {
        let indicators = plan.indicator_names.len();
        Member {
            part,
            index,
            version: fmu.version,
            capabilities: fmu.capabilities.clone(),
            mode: Mode::Initialization,
            events: Events {
                is_due: true,
                next_time: f64::INFINITY,
                asks_to_end: false,
                sides: vec![false; indicators],
            },
            states: 0..plan.state_names.len(),
            indicators: 0..indicators,
            readings: vec![0.0; indicators],
            lists: HashMap::new(),
            plan,
        }
    }

    #[inline]
    pub fn give(&mut self, what: Give, numbers: &[f64]) -> Result<(), Fault> {
        let result = self.part.give(&what, numbers, &[]);
        result.map_err(|fault| fault.of(self.index))
    }

    /// Asks for nothing if there are no numbers.
    #[inline]
    pub fn take(&mut self, what: Take, numbers: &mut [f64]) -> Result<(), Fault> {
        if numbers.is_empty() {
            return Ok(());
        }
        let result = self.part.take(what, numbers, &mut []);
        result.map_err(|fault| fault.of(self.index))
    }

    #[inline]
    pub fn give_values(&mut self, what: Give, values: &Values) -> Result<(), Fault> {
        let result = self.part.give(&what, &values.numbers, &values.texts);
        result.map_err(|fault| fault.of(self.index))
    }

    #[inline]
    pub fn take_values(&mut self, what: Take, values: &mut Values) -> Result<(), Fault> {
        let result = self.part.take(what, &mut values.numbers, &mut values.texts);
        result.map_err(|fault| fault.of(self.index))
    }

    /// The number by which these variables are set and got.
    pub fn list(&mut self, keys: &[Key]) -> Result<usize, Fault> {
        if let Some(&list) = self.lists.get(keys) {
            return Ok(list);
        }
        self.give(Give::List(keys.to_vec()), &[])?;
        self.lists.insert(keys.to_vec(), self.lists.len());
        Ok(self.lists.len() - 1)
    }

    pub fn exit_initialization(&mut self) -> Result<(), Fault> {
        if self.mode == Mode::Initialization {
            self.give(Give::ExitInitialization, &[])?;
            self.mode = Mode::Event;
            // FMI 1.0 has had its first event by now, and needs another for what is set later.
            if self.version == Version::One {
                self.update()?;
            }
        }
        Ok(())
    }

    /// FMI 1.0 has no values until it has initialized, so it does that with the inputs it has by now.
    pub fn make_readable(&mut self) -> Result<(), Fault> {
        match self.version {
            Version::One => self.exit_initialization(),
            _ => Ok(()),
        }
    }

    /// Makes it ready for discrete inputs, and due for a round of the event.
    pub fn enter_event_mode(&mut self) -> Result<(), Fault> {
        self.events.is_due = true;
        if self.mode == Mode::Continuous {
            self.give(Give::EnterEventMode, &[])?;
            self.mode = Mode::Event;
        }
        Ok(())
    }

    /// One round of an event.
    pub fn update(&mut self) -> Result<(), Fault> {
        self.enter_event_mode()?;
        let mut answer = [0.0; 3];
        self.take(Take::Update, &mut answer)?;
        (self.events.is_due, self.events.next_time) = (answer[0] != 0.0, answer[2]);
        self.events.asks_to_end |= answer[1] != 0.0;
        self.read_indicators().map(drop)
    }

    /// Notes on which side of zero each indicator is, and returns the first that has changed sides.
    pub fn read_indicators(&mut self) -> Result<Option<usize>, Fault> {
        let mut readings = std::mem::take(&mut self.readings);
        let result = self.take(Take::Indicators, &mut readings);
        self.readings = readings;
        result?;
        let mut crossed = None;
        for (index, (side, &now)) in self.events.sides.iter_mut().zip(&self.readings).enumerate() {
            if std::mem::replace(side, now > 0.0) != (now > 0.0) {
                crossed.get_or_insert(index);
            }
        }
        Ok(crossed)
    }

    /// Returns whether it asks for an event, or to end the run.
    pub fn complete_step(&mut self) -> Result<bool, Fault> {
        let mut answer = [0.0; 2];
        if self.capabilities.needs_completed_integrator_step {
            self.take(Take::Completion, &mut answer)?;
        }
        self.events.is_due |= answer[0] != 0.0;
        self.events.asks_to_end |= answer[1] != 0.0;
        Ok(answer != [0.0; 2])
    }
}
