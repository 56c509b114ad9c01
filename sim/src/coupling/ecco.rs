//! Chooses each step from the energy that the power bonds made or lost in the one before: ECCO, by
//! Sadjina, Kyllingstad, Skjong and Pedersen (2017), with the error measure that OSP's settings
//! are written for.

use fmi_system::Ecco;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EnergyControl {
    latest_error: f64,
    has_stepped: bool,
}

/// The power that a bond makes: its two sides each multiply the input that they stepped with by
/// the output that they came to, which is the other side's next input.
pub fn residual_power([used_a, used_b]: [f64; 2], [next_a, next_b]: [f64; 2]) -> f64 {
    used_a * next_b - used_b * next_a
}

impl EnergyControl {
    /// Takes each bond's residual power in a step. Returns the error as a multiple of the
    /// tolerance, and the next step.
    pub fn judge(&mut self, ecco: &Ecco, size: f64, powers: &[f64]) -> (f64, f64) {
        // The first step starts from inputs that initialization gave.
        if !std::mem::replace(&mut self.has_stepped, true) {
            return (0.0, size);
        }
        let energies = || powers.iter().map(|power| power.abs() * size);
        let allowed =
            ecco.absolute_tolerance + ecco.relative_tolerance * energies().fold(0.0, f64::max);
        let squares: f64 = energies().map(|energy| (energy / allowed).powi(2)).sum();
        let error = (squares / powers.len() as f64).sqrt();
        let before = std::mem::replace(&mut self.latest_error, error);
        let rate = ecco.safety_factor
            * error.powf(-ecco.integral_gain - ecco.proportional_gain)
            * before.powf(ecco.proportional_gain);
        let rate = match error > 0.0 && before > 0.0 {
            true => rate.max(ecco.min_change_rate).min(ecco.max_change_rate),
            false => 1.0,
        };
        (error, (rate * size).max(ecco.min_step).min(ecco.max_step))
    }
}
