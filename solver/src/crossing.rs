//! Finds the first time at which an event indicator leaves its side of zero.

use crate::equations::Evaluated;

/// The indicators at one time.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub time: f64,
    pub indicators: Vec<f64>,
}

impl Reading {
    /// The indicators that are on another side of zero in `later`.
    pub fn crossed<'a>(&'a self, later: &'a Reading) -> impl Iterator<Item = usize> + 'a {
        let pairs = self.indicators.iter().zip(&later.indicators).enumerate();
        pairs.filter_map(|(index, (&before, &after))| {
            ((before > 0.0) != (after > 0.0)).then_some(index)
        })
    }
}

/// Moves `before` and `after` together until they are `resolution` apart, with the first crossing
/// still between them. It is the Illinois method, with a bisection whenever that is slow.
pub fn narrow(
    before: &mut Reading,
    after: &mut Reading,
    resolution: f64,
    mut read: impl FnMut(&mut Reading) -> Evaluated,
) -> Evaluated {
    let mut middle = before.clone();
    // How much the value at `before` counts, against that at `after`.
    let (mut weight, mut last_side) = (1.0, None);
    let mut old_widths = [f64::INFINITY; 3];
    while after.time - before.time > resolution {
        let width = after.time - before.time;
        let share_of = |index: usize| {
            let (left, right) = (weight * before.indicators[index], after.indicators[index]);
            left / (left - right)
        };
        let share = before.crossed(after).map(share_of).fold(f64::NAN, f64::min);
        let share = match share.is_nan() || width > old_widths[0] / 2.0 {
            true => 0.5,
            false => share,
        };
        old_widths = [old_widths[1], old_widths[2], width];
        let margin = resolution / 2.0;
        middle.time = before.time + (share * width).clamp(margin, width - margin);
        read(&mut middle)?;
        let has_crossed = before.crossed(&middle).next().is_some();
        weight = match (last_side.replace(has_crossed), has_crossed) {
            (Some(true), true) => weight / 2.0,
            (Some(false), false) => weight * 2.0,
            _ => 1.0,
        };
        std::mem::swap(if has_crossed { after } else { before }, &mut middle);
    }
    Ok(())
}
