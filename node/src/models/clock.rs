//! When one clock of an FMU ticks. Times are in the FMU's own unit.

use fmi_sim::Fault;
use fmi_sys::{Call, Clock, Interval, Ticks};
use serde::{Deserialize, Serialize};

use super::hosted::Hosted;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ticker {
    /// Its ticks so far, which is the value that a connection carries.
    pub count: f64,
    /// The latest value from its connection, and the ticks that it still owes for that.
    given: f64,
    owed: u64,
    /// The next tick that time brings is at `origin + periods * interval`, which does not drift.
    origin: Option<f64>,
    periods: f64,
    interval: f64,
}

impl Ticker {
    /// An input ticks once for each 1 by which its value has risen.
    pub fn give(&mut self, value: f64) {
        self.owed += (value - self.given) as u64;
        self.given = value;
    }

    pub fn next(&self) -> Option<f64> {
        Some(self.origin? + self.periods * self.interval)
    }

    /// Whether the importer has to make it tick by the time `until`.
    pub fn is_due(&self, until: f64) -> bool {
        self.owed > 0 || self.next().is_some_and(|next| next <= until)
    }

    /// Finds the first tick, at the end of initialization.
    pub fn start(&mut self, clock: &Clock, hosted: &mut Hosted, time: f64) -> Result<(), Fault> {
        self.interval = clock.interval.unwrap_or(0.0);
        match clock.ticks {
            Ticks::ByModel | Ticks::ByConnection | Ticks::OnCountdown => return Ok(()),
            Ticks::Constantly => self.origin = Some(time + clock.shift),
            Ticks::Periodically => {
                let shift =
                    hosted.call(Call::GetShiftDecimal, |it| it.clock_shift(clock.reference))?;
                self.origin = Some(time + shift);
            }
            Ticks::Aperiodically => return self.reschedule(clock, hosted, time),
        }
        Ok(())
    }

    /// Makes an input clock tick.
    pub fn tick(&mut self, clock: &Clock, hosted: &mut Hosted) -> Result<(), Fault> {
        match self.owed.checked_sub(1) {
            Some(rest) => self.owed = rest,
            None if clock.ticks == Ticks::OnCountdown => self.origin = None,
            None => self.periods += 1.0,
        }
        hosted.call(Call::SetClock, |it| it.activate_clock(clock.reference))
    }

    /// Asks for the time from `now` to the next tick, where the model decides that.
    pub fn reschedule(
        &mut self,
        clock: &Clock,
        hosted: &mut Hosted,
        now: f64,
    ) -> Result<(), Fault> {
        let answer = match clock.ticks {
            Ticks::ByModel | Ticks::ByConnection => return Ok(()),
            Ticks::Constantly => Interval::Unchanged,
            _ => hosted.call(Call::GetIntervalDecimal, |it| {
                it.clock_interval(clock.reference)
            })?,
        };
        match (answer, clock.ticks) {
            (Interval::Changed(interval), Ticks::Periodically) if interval == self.interval => {}
            (Interval::Changed(interval), _) => {
                (self.origin, self.periods, self.interval) = (Some(now), 1.0, interval)
            }
            (Interval::Unknown, Ticks::OnCountdown | Ticks::Aperiodically) => self.origin = None,
            _ => {}
        }
        let is_usable =
            self.interval > 0.0 || clock.ticks == Ticks::OnCountdown && self.interval == 0.0;
        match self.origin {
            Some(_) if !is_usable => Err(Fault::new(format!(
                "its clock with value reference {} has an interval of {}",
                clock.reference, self.interval
            ))),
            _ => Ok(()),
        }
    }
}
