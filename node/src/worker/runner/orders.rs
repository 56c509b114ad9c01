//! Carries out the supervisor's orders.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fmi_sim::Fault;
use fmi_sim::engine::Saving;
use fmi_sim::proxy::Call;

use super::line::Pipes;
use super::{Runner, Stage};
use crate::protocol::{Notice, Order};
use crate::worker::process;

impl Runner {
    pub(super) fn take_orders(&mut self) -> Result<(), Fault> {
        if process::is_orphaned() {
            self.exit();
        }
        while let Some(order) = self.line.with(Pipes::next_order) {
            let is_over = matches!(self.stage, Stage::Closing(_) | Stage::Closed);
            match order {
                Order::Exit => self.exit(),
                Order::Contact(contact) => self.driver.transports.handle_contact(&contact),
                _ if is_over => {}
                Order::Request { model, request } => {
                    // Only a caller that takes the steps itself comes back within microseconds.
                    if let Some(Call::Step { time, size, .. }) = request.call {
                        self.is_serving = true;
                        let board = self.segment.node(self.node);
                        board.steps.fetch_add(1, Relaxed);
                        board.time.set(time);
                        board.step_size.set(size);
                    }
                    let position = self.position(model)?;
                    if let Some(reply) = self.driver.stepper.members()[position].serve(request)? {
                        self.tell(&Notice::Reply { model, reply });
                    }
                }
                // Only a wait that was given up leaves one.
                Order::Reply { .. } => {}
                Order::Reload(models) => {
                    self.driver.stepper.end_models();
                    self.stage = Stage::Connecting(Duration::MAX, models);
                    self.connect()?;
                }
                Order::Resume(saved) => self.resumed = Some(saved),
                Order::Save(saving) => self.driver.stepper.engine.handle_saving(saving),
                Order::Halt => {
                    let engine = &mut self.driver.stepper.engine;
                    engine.handle_pause(true);
                    let bound = engine.steps() + 1;
                    self.tell(&Notice::Bound(bound));
                }
                Order::SaveAndStop(last) => {
                    let (engine, every) = (&mut self.driver.stepper.engine, u64::MAX);
                    engine.handle_saving(Saving { every, last });
                    engine.handle_stop(last);
                    engine.handle_pause(false);
                }
                Order::Start { until } => {
                    self.driver.stepper.engine.handle_stop(until);
                    self.driver.stepper.start()?;
                    if let Some(saved) = self.resumed.take() {
                        self.driver.stepper.resume(*saved)?;
                        self.driver.end_step();
                    }
                    self.stage = Stage::Stepping;
                    self.tell(&Notice::Started);
                }
                Order::Time { global, arrived } => {
                    self.driver
                        .stepper
                        .engine
                        .handle_global_time(global, arrived);
                    self.driver.transports.publish_time(global);
                }
                Order::Pause(paused) => {
                    self.driver.stepper.engine.handle_pause(paused);
                    self.pauses += u32::from(paused);
                    self.hold = paused.then_some(None);
                }
                Order::Change {
                    model,
                    key,
                    value,
                    point,
                } => {
                    let position = self.position(model)?;
                    let time = (self.driver.stepper).schedule_change(position, point, key, value);
                    if point.is_none() {
                        self.tell(&Notice::Scheduled { model, time });
                    }
                }
                Order::StopAt(point) if matches!(self.stage, Stage::Stepping) => {
                    self.driver.stepper.engine.handle_stop(point)
                }
                Order::StopAt(_) => self.finish(),
            }
        }
        Ok(())
    }

    /// Ends the models, and then the process, which runs their libraries' destructors.
    fn exit(&mut self) -> ! {
        self.driver.transports.leave();
        self.driver.stepper.end_models();
        std::process::exit(0)
    }

    fn position(&self, model: usize) -> Result<usize, Fault> {
        let position = self.positions.get(&model).copied();
        position.ok_or_else(|| Fault::new("it was given an order for another node's model"))
    }
}
