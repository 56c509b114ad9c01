//! Carries out the supervisor's orders.

use std::sync::atomic::Ordering::Relaxed;

use fmi_sim::Fault;
use fmi_sim::proxy::Call;
use fmi_sim::stepper::Member;

use super::{Runner, Stage};
use crate::protocol::{Notice, Order, decode};
use crate::worker::process;

impl Runner {
    pub(super) fn take_orders(&mut self) -> Result<(), Fault> {
        if process::is_orphaned() {
            self.exit();
        }
        while let Some(order) = self.orders.receive().and_then(decode) {
            let is_over = matches!(self.stage, Stage::Closing(_) | Stage::Closed);
            match order {
                Order::Exit => self.exit(),
                Order::Contact(contact) => self.driver.transports.handle_contact(&contact),
                _ if is_over => {}
                Order::Request { model, request } => {
                    // Only a caller that takes the steps itself comes back within microseconds.
                    if matches!(request.call, Some(Call::Step { .. })) {
                        self.is_serving = true;
                        self.segment.node(self.node).steps.fetch_add(1, Relaxed);
                    }
                    if let Some(reply) = self.member(model)?.serve(request)? {
                        self.tell(&Notice::Reply { model, reply });
                    }
                }
                Order::Start { until } => {
                    self.driver.stepper.engine.handle_stop(until);
                    self.driver.stepper.start()?;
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
                    let member = self.member(model)?;
                    member.schedule_change(point.unwrap_or(0), key, value);
                    let time = member.reached;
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

    fn member(&mut self, model: usize) -> Result<&mut Member, Fault> {
        let position = self.positions.get(&model);
        let member = position.and_then(|&position| self.driver.stepper.members().get_mut(position));
        member.ok_or_else(|| Fault::new("it was given an order for another node's model"))
    }
}
