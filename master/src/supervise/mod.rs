//! Launches nodes, watches them, and records their rows. A supervisor never loads an FMU, so it
//! outlives any of them and can say what happened.

pub mod console;
pub mod ending;
mod follower;
mod hosting;
mod initialization;
mod job;
pub mod lag;
mod launch;
mod lead;
mod process;
mod progress;
pub mod remote;
mod site;
mod stall;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use fmi_node::peers::Peers;
use fmi_node::protocol::Timing;
use fmi_node::shm::Party;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::Failure;
use crate::control::Controls;
use crate::record::{Recorded, Recorder, Signals, Sink};
pub use ending::Ending;
pub use follower::Uplink;
pub use hosting::{Archives, Hosting};
pub use launch::Spares;
use lead::Lead;
pub use site::{Rendezvous, Site, random_id};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on Ctrl-C and SIGTERM end a run in order. A second Ctrl-C ends the process at once.
pub fn catch_interrupts() -> std::io::Result<()> {
    signal_hook::flag::register_conditional_shutdown(SIGINT, 130, INTERRUPTED.clone())?;
    // A file that reaches its size limit is then a failed write, like a full disk.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // Under nohup, a hang-up is to be ignored.
    let hang_up = console::is_interactive().then_some(SIGHUP);
    [SIGINT, SIGTERM]
        .into_iter()
        .chain(hang_up)
        .try_for_each(|signal| signal_hook::flag::register(signal, INTERRUPTED.clone()).map(drop))
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// A node's figures over the run.
#[derive(Clone, Default)]
pub struct History {
    /// One for each global time; in a long run, for every second one, then every fourth.
    pub series: Vec<Timing>,
    received: usize,
    thinning: u32,
    latest: Option<Timing>,
}

impl History {
    const MOST: usize = 20_000;

    fn push(&mut self, timing: Timing) {
        if self.series.len() == Self::MOST {
            self.series = self.series.drain(..).step_by(2).collect();
            self.thinning += 1;
        }
        if self.received.is_multiple_of(1 << self.thinning) {
            self.series.push(timing.clone());
        }
        self.received += 1;
        self.latest = Some(timing);
    }

    fn finish(&mut self, timing: Timing) {
        self.series.pop_if(|last| last.steps == timing.steps);
        self.series.push(timing.clone());
        self.latest = Some(timing);
    }

    pub fn latest(&self) -> Option<&Timing> {
        self.latest.as_ref()
    }
}

pub struct Outcome {
    pub ending: Ending,
    pub recorded: Recorded,
    /// For each node. A follower knows only its own.
    pub histories: Vec<History>,
    /// When the nodes were told to step, by [`fmi_node::now`].
    pub started_at: Option<Duration>,
}

/// This supervisor's part in the run.
pub enum Role<'a, 'b> {
    Lead {
        controls: &'b mut Controls<'a>,
        shows_progress: bool,
        /// The other supervisors, and whether they send their rows here.
        peers: Option<(&'a Peers, bool)>,
    },
    Follower(Uplink<'a>),
}

/// Runs the site's nodes to the end, with their rows going to the sinks.
pub fn supervise<'a>(
    mut site: Site<'a>,
    role: Role<'a, '_>,
    sinks: &mut [&mut dyn Sink],
) -> Outcome {
    let (plan, first_node) = (site.plan, site.first_node);
    let is_here = |node: usize| site.processes.iter().any(|process| process.node == node);
    let (peers, records_here, records_all) = match &role {
        Role::Lead { peers, .. } => (
            peers.map(|(peers, _)| peers),
            true,
            peers.is_some_and(|(_, gathers)| gathers),
        ),
        Role::Follower(uplink) => (Some(uplink.peers), !uplink.sends_rows, false),
    };
    let source = |node| {
        if is_here(node) {
            Some((node, Party::Node(node)))
        } else {
            records_all.then_some((node, Party::Supervisor(first_node)))
        }
    };
    let sources: Vec<_> = plan.all_nodes().filter_map(source).collect();
    let signals = Signals::new(plan, &site.segment, first_node);
    if let Some(peers) = peers {
        peers.lock().notify = Some(site.waker());
    }
    std::thread::scope(|scope| {
        let recorder = records_here
            .then(|| scope.spawn(|| Recorder::new(plan, &signals, &sources).run(sinks)));
        let (mut ending, histories, started_at) = match role {
            Role::Lead {
                controls,
                shows_progress,
                ..
            } => {
                controls.wake_with(site.waker());
                let mut lead = Lead::new(&mut site, &signals, peers, records_all, shows_progress);
                let (ending, histories) = lead.run(controls);
                (ending, histories, lead.started_at)
            }
            Role::Follower(uplink) => {
                let mut histories = vec![History::default(); plan.nodes.len()];
                let ending;
                (ending, histories[first_node]) = follower::follow(&mut site, &signals, uplink);
                (ending, histories, None)
            }
        };
        // A slow reader of the result is not to keep a failure from the others.
        if let (Some(peers), Ending::Failed(failure)) = (peers, &ending)
            && !signals.has_failed()
        {
            peers.announce(|roster| roster.end(failure.clone().into()));
        }
        site.close();
        let (recorded, written) = recorder
            .and_then(|recorder| recorder.join().ok())
            .unwrap_or((Recorded::default(), Ok(())));
        if let Err(error) = written {
            ending = Ending::Failed(Failure::run(error));
        }
        if let Some(peers) = peers {
            peers.leave(ending.verdict(plan));
        }
        Outcome {
            ending,
            recorded,
            histories,
            started_at,
        }
    })
}
