//! What this host's kernel knows of a member that runs here.

use super::status::Status;

/// The fact by which a member of a run on one host gives the id of its process.
pub const PID: &str = "pid";

/// Whether the member's process exists, and is neither stopped nor a zombie.
pub fn is_alive(status: &Status) -> bool {
    let state = || {
        let pid: u32 = status.facts.get(PID)?.parse().ok()?;
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.chars().next()
    };
    matches!(state(), Some('R' | 'S' | 'D'))
}
