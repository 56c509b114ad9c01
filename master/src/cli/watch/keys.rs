//! What the person has picked and typed, and the commands that their keys give.

use std::sync::mpsc::{Receiver, TryRecvError};

use fmi_sys::{BaseType, Value, Variable};
use fmi_system::{Port, parse_value};
use ratatui::crossterm::event::KeyCode;

use super::feed::{Feed, positions};
use crate::control::{Command, Controller, Reply, Snapshot, settable};
use fmi_sim::plan::Plan;
use fmi_sim::words::rounded;

/// A variable that the keys can set.
pub struct Setting {
    pub name: String,
    pub port: Port,
    pub variable: Variable,
    pub value: Option<Value>,
    /// Its position in a row, if it is recorded.
    position: Option<usize>,
    /// Rows up to this time may not show the last command yet.
    stale_until: f64,
    /// What an arrow key adds to a real.
    nudge: f64,
}

pub struct Panel {
    controller: Controller,
    pub settings: Vec<Setting>,
    pub picked: usize,
    /// The value that is being typed.
    pub typed: Option<String>,
    /// Why the last key did nothing.
    pub complaint: Option<String>,
    /// How often the person has asked for the next plot, less the previous.
    pub plot: isize,
    pub status: Option<Snapshot>,
    asked_status: Receiver<Reply>,
    /// The last `set` command, until it is answered.
    asked_change: Option<Receiver<Reply>>,
    longest_step: f64,
}

/// Between a hundredth and a tenth of the value, and round.
fn nudge_for(value: Option<&Value>) -> f64 {
    match value {
        Some(Value::Real(real)) if real.is_normal() => {
            10f64.powi(real.abs().log10().floor() as i32 - 1)
        }
        _ => 0.1,
    }
}

impl Setting {
    fn recorded(&self, feed: &Feed) -> Option<Value> {
        let number = || feed.numbers.get(self.position?).copied();
        Some(match self.variable.base_type() {
            base if base.is_text() => Value::String(feed.texts.get(self.position?)?.clone()),
            base if base.is_wide() => base.whole(number()? as i128)?,
            base => base.of_word(number()?),
        })
    }

    /// The next value up, or down for a `direction` of -1, as it would be typed.
    fn nudged(&self, direction: i32) -> Option<String> {
        let value = self.value.as_ref()?;
        Some(match *value {
            Value::Real(_) | Value::Float32(_) => {
                let sum = value.number()? + f64::from(direction) * self.nudge;
                let is_zero = sum.abs() < self.nudge * 1e-9;
                rounded(if is_zero { 0.0 } else { sum }, 12)
            }
            Value::Integer(integer) => match self.variable.kind.items() {
                [] => integer.checked_add(direction)?.to_string(),
                items => {
                    let current = items.iter().position(|item| item.value == integer)?;
                    let next = items.get(current.checked_add_signed(direction as isize)?)?;
                    next.value.to_string()
                }
            },
            Value::Boolean(boolean) => (!boolean).to_string(),
            _ => (value.number()? as i128 + i128::from(direction)).to_string(),
        })
    }
}

impl Panel {
    pub fn new(plan: &Plan, controller: Controller) -> Panel {
        let positions = positions(plan);
        let setting = |port: Port| {
            let variable = plan.system.variable(port).clone();
            let value = plan.system.start_value(port).cloned();
            Setting {
                name: plan.system.name(port),
                port,
                nudge: nudge_for(value.as_ref()),
                variable,
                value,
                position: positions.get(&port).copied(),
                stale_until: f64::NEG_INFINITY,
            }
        };
        let longest = plan.timing.multiples.iter().copied().max().unwrap_or(1);
        Panel {
            settings: settable(plan).into_iter().map(setting).collect(),
            picked: 0,
            typed: None,
            complaint: None,
            plot: 0,
            status: None,
            asked_status: controller.send(Command::Status),
            asked_change: None,
            longest_step: plan.timing.grid.step * longest as f64,
            controller,
        }
    }

    /// Takes in replies, and values that were set from elsewhere.
    pub fn update(&mut self, feed: &Feed) {
        if let Ok(Reply::Status(status)) = self.asked_status.try_recv() {
            if self.asked_change.is_none() {
                let nodes = status.nodes.iter();
                let furthest = nodes.map(|node| node.time + node.step_size.max(self.longest_step));
                let settled = furthest.fold(f64::NEG_INFINITY, f64::max) + self.longest_step;
                for setting in &mut self.settings {
                    if setting.stale_until == f64::INFINITY {
                        setting.stale_until = settled;
                    }
                }
            }
            self.status = Some(status);
            self.asked_status = self.controller.send(Command::Status);
        }
        match self.asked_change.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => {}
            Some(reply) => {
                if let Ok(Reply::Refused(failure)) = reply {
                    self.complaint = Some(failure.message);
                }
                // A status from before the reply would settle the change too soon.
                (self.asked_change, self.asked_status) =
                    (None, self.controller.send(Command::Status));
            }
        }
        for setting in &mut self.settings {
            if feed.time > Some(setting.stale_until) {
                setting.value = setting.recorded(feed).or(setting.value.take());
            }
        }
    }

    /// The one that is picked, unless nothing can be set.
    pub fn setting(&self) -> Option<&Setting> {
        self.settings.get(self.picked)
    }

    pub fn is_paused(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.is_paused)
    }

    pub fn press(&mut self, key: KeyCode) {
        self.complaint = None;
        if let Some(typed) = self.typed.take() {
            return self.edit(typed, key);
        }
        let last = self.settings.len().saturating_sub(1);
        let base = self.setting().map(|setting| setting.variable.base_type());
        let is_switch = base == Some(BaseType::Boolean);
        match key {
            KeyCode::Char('q') => drop(self.controller.send(Command::Stop)),
            KeyCode::Char('p') => {
                let pauses = !self.is_paused();
                self.controller.send(match pauses {
                    true => Command::Pause,
                    false => Command::Resume,
                });
                if let Some(status) = &mut self.status {
                    status.is_paused = pauses;
                }
                self.asked_status = self.controller.send(Command::Status);
            }
            KeyCode::Tab => self.plot += 1,
            KeyCode::BackTab => self.plot -= 1,
            KeyCode::Up => self.picked = self.picked.saturating_sub(1),
            KeyCode::Down => self.picked = (self.picked + 1).min(last),
            KeyCode::PageUp => self.picked = self.picked.saturating_sub(10),
            KeyCode::PageDown => self.picked = (self.picked + 10).min(last),
            _ if base.is_none() => {}
            KeyCode::Char(' ') | KeyCode::Enter if is_switch => self.nudge(1),
            KeyCode::Right => self.nudge(1),
            KeyCode::Left => self.nudge(-1),
            KeyCode::Enter => self.typed = Some(String::new()),
            KeyCode::Char(first @ ('0'..='9' | '-' | '.')) if !is_switch => {
                self.typed = Some(first.into())
            }
            _ => {}
        }
    }

    fn edit(&mut self, mut typed: String, key: KeyCode) {
        match key {
            KeyCode::Esc => return,
            KeyCode::Enter => {
                self.set(&typed);
                let setting = &mut self.settings[self.picked];
                setting.nudge = nudge_for(setting.value.as_ref());
                return;
            }
            KeyCode::Char(letter) => typed.push(letter),
            KeyCode::Backspace => drop(typed.pop()),
            _ => {}
        }
        self.typed = Some(typed);
    }

    fn nudge(&mut self, direction: i32) {
        if let Some(text) = self.settings[self.picked].nudged(direction) {
            self.set(&text);
        }
    }

    fn set(&mut self, text: &str) {
        let setting = &mut self.settings[self.picked];
        match parse_value(&setting.variable, text) {
            Ok(value) => {
                (setting.value, setting.stale_until) = (Some(value), f64::INFINITY);
                let assignment = format!("{}={text}", setting.name);
                self.asked_change = Some(self.controller.send(Command::Set { assignment }));
            }
            Err(reason) => {
                self.complaint = Some(format!("{} is unchanged: {reason}", setting.name))
            }
        }
    }
}
