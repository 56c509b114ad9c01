//! What one `--vary` gives: a list with ranges in it, or a distribution to draw from.

use std::f64::consts::SQRT_2;

use fmi_sim::words::rounded;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How the values of the distributions are drawn.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampling {
    pub count: usize,
    /// Each variable gets one value from each of `count` equally likely intervals.
    pub is_latin_hypercube: bool,
    pub seed: u64,
}

pub enum Values {
    Listed(Vec<String>),
    Drawn(Distribution),
}

#[derive(Clone, Copy)]
pub enum Distribution {
    Uniform(f64, f64),
    LogUniform(f64, f64),
    /// The mean and the standard deviation.
    Normal(f64, f64),
}

impl Values {
    /// Reads a list of numbers. No range is to give more than `most`.
    pub fn parse(list: &[&str], most: usize) -> Result<Values, String> {
        let mut values = Vec::new();
        for item in list {
            let parts = Vec::from_iter(item.split(':').map(str::trim));
            let (name, numbers) = match parts[0] {
                "uniform" | "log" | "normal" if parts.len() > 1 => (parts[0], &parts[1..]),
                _ => ("", &parts[..]),
            };
            let numbers = numbers.iter().map(|it| fmi_sim::settings::finite(it));
            let distribution = match (name, numbers.collect::<Result<Vec<_>, _>>().as_deref()) {
                _ if parts.len() == 1 => {
                    values.push(item.to_string());
                    continue;
                }
                ("", Ok(&[first, last, step])) => {
                    values.extend(
                        range(first, last, step, most - values.len().min(most))
                            .map_err(|why| format!("`{item}` {why}"))?,
                    );
                    continue;
                }
                ("" | "uniform", Ok(&[low, high])) if low < high => {
                    Distribution::Uniform(low, high)
                }
                ("log", Ok(&[low, high])) if 0.0 < low && low < high => {
                    Distribution::LogUniform(low, high)
                }
                ("normal", Ok(&[mean, deviation])) if deviation > 0.0 => {
                    Distribution::Normal(mean, deviation)
                }
                _ => {
                    return Err(format!(
                        "`{item}` is no range\n  write FIRST:LAST:STEP, or one of LOW:HIGH, log:LOW:HIGH and normal:MEAN:DEVIATION to draw from"
                    ));
                }
            };
            return match list.len() {
                1 => Ok(Values::Drawn(distribution)),
                _ => Err(format!(
                    "`{item}` is to be drawn from, and cannot be part of a list"
                )),
            };
        }
        Ok(Values::Listed(values))
    }
}

/// Each value has no more decimals than the first one and the step, so 0.1:0.3:0.1 ends with 0.3.
fn range(first: f64, last: f64, step: f64, most: usize) -> Result<Vec<String>, String> {
    let steps = ((last - first) / step + 1e-9).floor();
    if !steps.is_finite() || steps < 0.0 || steps == 0.0 && first != last {
        return Err(format!(
            "does not get from {first} to {last} in steps of {step}\n  write FIRST:LAST:STEP, such as 50:200:10"
        ));
    }
    if steps >= most as f64 {
        return Err("gives more cases than a sweep can have\n  take a larger step".into());
    }
    let decimals = |number: f64| {
        number
            .to_string()
            .split_once('.')
            .map_or(0, |it| it.1.len())
    };
    let decimals = decimals(first).max(decimals(step));
    let value = |index: usize| {
        let text = format!("{:.decimals$}", first + index as f64 * step);
        (text.parse::<f64>().unwrap_or_default() + 0.0).to_string()
    };
    Ok((0..=steps as usize).map(value).collect())
}

impl Distribution {
    /// The values depend on the seed and the name alone: another variable changes none of them, and
    /// more random cases only add to them.
    pub fn draw(self, name: &str, sampling: Sampling, is_whole: bool) -> Vec<String> {
        let Sampling { count, seed, .. } = sampling;
        // Between 0 and 1, and never either.
        let random = |purpose: &str, index: usize| {
            let hash = Sha256::digest(format!("{seed} {purpose} {index} {name}"));
            let bits = hash[..6]
                .iter()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            (bits as f64 + 0.5) / (1u64 << 48) as f64
        };
        let mut intervals = Vec::from_iter(0..count);
        if sampling.is_latin_hypercube {
            intervals.sort_by_cached_key(|&index| random("order", index).to_bits());
        }
        let share = |(index, interval): (usize, usize)| match sampling.is_latin_hypercube {
            true => (interval as f64 + random("value", index)) / count as f64,
            false => random("value", index),
        };
        let shares = intervals.into_iter().enumerate().map(share);
        shares.map(|share| self.quantile(share, is_whole)).collect()
    }

    fn quantile(self, share: f64, is_whole: bool) -> String {
        let (value, width) = match self {
            // Each whole number is to be as likely as any other, also those at the ends.
            Distribution::Uniform(low, high) if is_whole => {
                let (low, high) = (low.ceil() - 0.5, high.floor() + 0.5);
                (low + share * (high - low), 1.0)
            }
            Distribution::Uniform(low, high) => (low + share * (high - low), high - low),
            Distribution::LogUniform(low, high) => (low * libm::pow(high / low, share), high - low),
            Distribution::Normal(mean, deviation) => {
                (mean + deviation * normal_quantile(share), deviation)
            }
        };
        match is_whole {
            true => (value.round() + 0.0).to_string(),
            false => rounded(
                value,
                (7 + (value.abs() / width).log10().ceil() as usize).min(17),
            ),
        }
    }
}

/// By bisection of the standard normal distribution function.
fn normal_quantile(share: f64) -> f64 {
    let (mut low, mut high) = (-10.0, 10.0);
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        match libm::erfc(-middle / SQRT_2) / 2.0 < share {
            true => low = middle,
            false => high = middle,
        }
    }
    low
}
