//! Carries out the supervisor's orders.

use super::{Runner, Stage};
use crate::protocol::{Fault, Notice, Order, decode};
use crate::worker::model::Model;
use crate::worker::process;
use crate::worker::stepper::Stepper;

impl Runner {
    pub(super) fn take_orders(&mut self) -> Result<(), Fault> {
        while let Some(order) = self.orders.receive().and_then(decode) {
            let is_over = matches!(self.stage, Stage::Closing(_) | Stage::Closed);
            match order {
                Order::Exit => {
                    self.stepper.bank.free();
                    self.stepper.transports.leave();
                    process::exit();
                }
                _ if is_over => {}
                Order::Set { model, values } => {
                    self.with_model(model, |model, board| model.set(&values, board))?
                }
                Order::Get { model, keys } => {
                    let values = self.with_model(model, |model, board| model.get(&keys, board))?;
                    self.tell(&Notice::Values(values));
                }
                Order::Start { until } => {
                    self.stepper.engine.handle_stop(until);
                    self.start()?;
                }
                Order::Time { global, arrived } => {
                    self.stepper.engine.handle_global_time(global, arrived);
                    self.stepper.transports.publish_time(global);
                }
                Order::Pause(paused) => self.stepper.engine.handle_pause(paused),
                Order::Change {
                    model,
                    key,
                    value,
                    point,
                } => {
                    let time = self.with_model(model, |model, _| {
                        model.schedule_change(point.unwrap_or(0), key, value);
                        Ok(model.reached)
                    })?;
                    if point.is_none() {
                        self.tell(&Notice::Scheduled { model, time });
                    }
                }
                Order::StopAt(point) if matches!(self.stage, Stage::Stepping) => {
                    self.stepper.engine.handle_stop(point)
                }
                Order::StopAt(_) => self.finish(),
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<(), Fault> {
        self.for_each_model(Model::exit_initialization)?;
        let Stepper { bank, engine, .. } = &mut self.stepper;
        for model in &mut bank.models {
            model.scatter(&mut engine.values);
            model.release_outputs(&mut engine.values);
        }
        self.stage = Stage::Stepping;
        self.tell(&Notice::Started);
        Ok(())
    }
}
