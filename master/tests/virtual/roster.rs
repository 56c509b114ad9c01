//! When silence is a death, on a virtual clock.

use std::time::Duration;

use fmi_master::by_hand::roster::{HEARTBEAT, Roster};
use fmi_master::by_hand::status::{PROTOCOL, State, Status};

fn status(rank: u64) -> Status {
    Status {
        protocol: PROTOCOL,
        process: rank,
        name: format!("node{rank}"),
        given: [("nodes".into(), "2".into())].into(),
        ..Status::default()
    }
}

/// When the coordinator gives up on a follower that is silent from the start, and whose process lives
/// until `death`.
fn noticed(death: Duration) -> Duration {
    let mut coordinator = Roster::new(status(1), "node1");
    coordinator.handle_status(status(2), Duration::ZERO);
    coordinator.begin(7);
    let mut times = (0..1000).map(|beat| HEARTBEAT * beat);
    let has_verdict = |&now: &Duration| {
        coordinator.excuse(now, |_| now < death);
        coordinator.handle_time(now);
        coordinator.verdict().is_some()
    };
    times.find(has_verdict).unwrap()
}

#[test]
fn a_starved_process_gets_more_time_than_a_dead_one_but_not_for_ever() {
    assert_eq!(noticed(Duration::ZERO), Duration::from_millis(1500));
    assert_eq!(noticed(Duration::from_secs(10)).as_secs(), 10);
    assert_eq!(noticed(Duration::MAX).as_secs(), 31);
}

#[test]
fn a_follower_of_an_earlier_run_is_not_taken_into_the_next() {
    let mut coordinator = Roster::new(status(1), "node1");
    let (run, state) = (7, State::Running);
    coordinator.handle_status(
        Status {
            run,
            state,
            ..status(2)
        },
        Duration::ZERO,
    );
    assert_eq!(coordinator.waits_for().as_deref(), Some("node2 (rank 2)"));
    coordinator.handle_status(
        Status {
            process: 9,
            ..status(2)
        },
        Duration::ZERO,
    );
    assert_eq!(
        (coordinator.waits_for(), coordinator.verdict()),
        (None, None)
    );
}
