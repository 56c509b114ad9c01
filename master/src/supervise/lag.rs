//! Finds the model that a late run is waiting for. No I/O.

/// What is known of a node in a paced run. Times are in simulated seconds.
pub struct Pace {
    /// The most that it is, or has been, behind the clock.
    pub lag: f64,
    /// The time that it has reached.
    pub time: f64,
    pub is_remote: bool,
    /// Each model, and the share of its step's time that its longest step took.
    pub loads: Vec<(usize, f64)>,
}

/// The model to blame and the lag, if any node is more than `max_lag` behind. In lockstep every
/// node waits for the slowest, so the lag alone does not tell which that is.
pub fn late_model(nodes: &[Pace], max_lag: f64, in_lockstep: bool) -> Option<(usize, f64)> {
    let latest = nodes.iter().max_by(|a, b| a.lag.total_cmp(&b.lag));
    let latest = latest.filter(|node| node.lag > max_lag)?;
    let suspects = match in_lockstep {
        true => nodes,
        false => std::slice::from_ref(latest),
    };
    let loads = suspects.iter().flat_map(|node| &node.loads);
    let &(heaviest, load) = loads.max_by(|a, b| a.1.total_cmp(&b.1))?;
    // A remote model that is stuck in a step reports nothing.
    let remote = suspects.iter().filter(|node| node.is_remote && load < 0.5);
    let silent = remote.min_by(|a, b| a.time.total_cmp(&b.time));
    let stuck = silent.and_then(|node| node.loads.first());
    Some((stuck.map_or(heaviest, |first| first.0), latest.lag))
}
