//! The supervisor that coordinates a run: it initializes the models, starts and paces the nodes,
//! takes commands, and decides how the run ends.

mod pace;
mod requests;
mod saving;
mod state;
mod supplied;

use std::sync::{Arc, Mutex};

use crate::by_hand::Peers;
use fmi_node::now;
use fmi_node::protocol::Order;
use fmi_sim::Fault;
use fmi_sim::grid::Grid;
use fmi_sim::initialization::initialize;
use fmi_sim::plan::Plan;
use fmi_sim::proxy::Proxy;
use fmi_sim::stepper::state::Saved;
use fmi_sim::time_server::TimeServer;

use super::continuity::Continuity;
use super::ending::{Ending, WindDown};
use super::outcome::Outcome;
use super::remote::Remote;
use super::site::Site;
use super::stall::Stall;
use crate::control::{Controls, Hold, Steering};
use crate::hosting::Hosting;
use crate::record::Signals;
use saving::Saver;
use state::{Coordinator, Stage};
use supplied::Supplied;

/// Returns when every node is done and every row is with the recorder.
pub fn coordinate<'a>(
    plan: &'a Plan,
    hosting: &'a Hosting,
    site: &'a mut Site,
    signals: &'a Signals,
    (peers, remotes): (Option<&'a Peers>, Vec<Remote<'a>>),
    controls: &mut Controls,
    continuity: &'a Continuity,
) -> Outcome {
    let mut stages = vec![Stage::Launched; plan.nodes.len()];
    // A guest takes no orders, and has done its part once its successor has.
    for guest in remotes.iter().filter(|remote| remote.is_guest) {
        stages[guest.nodes[0]] = Stage::Done;
    }
    let mut coordinator = Coordinator {
        plan,
        hosting,
        site,
        signals,
        peers,
        remotes,
        stages,
        replies: vec![Default::default(); plan.system.models.len()],
        supplied: Supplied::new(plan, hosting),
        requests: Vec::new(),
        outcome: Outcome::new(plan),
        time_server: None,
        wind_down: WindDown::default(),
        stall: Stall::new(plan.nodes.len()),
        saver: (continuity.saves.as_ref()).map(|it| Saver::new(it, plan.system.models.len())),
        waiter: Default::default(),
        is_paused: false,
        hold: Hold::new(plan.nodes.len()),
        scheduled: Vec::new(),
    };
    if coordinator.wait_until(|it| it.have_reached(Stage::Loaded)) {
        match initialize_models(&mut coordinator) {
            Ok(()) => start(&mut coordinator, controls, continuity),
            Err(_) if coordinator.wind_down.has_begun() => {}
            Err(fault) => {
                coordinator.outcome.failed_model = fault.model;
                coordinator.fail(plan.describe_fault(0, &fault));
            }
        }
    }
    loop {
        let seen = coordinator.site.bell().count();
        let is_over = coordinator.poll();
        controls.serve(&mut coordinator);
        if is_over {
            break;
        }
        coordinator.sleep(seen);
    }
    coordinator.outcome.ending = match coordinator.wind_down.ending() {
        Ending::Done if controls.replays_a_stop() => Ending::Stopped,
        ending => ending,
    };
    let failed = &mut coordinator.outcome.failed_model;
    *failed = coordinator.wind_down.failed_model().or(*failed);
    coordinator.outcome
}

fn initialize_models(coordinator: &mut Coordinator) -> Result<(), Fault> {
    let plan = coordinator.plan;
    let takes_part = Vec::from_iter(plan.node_of.iter().map(|&node| !coordinator.is_guest(node)));
    let courier = Arc::new(Mutex::new(coordinator));
    let proxy =
        |(model, takes_part): (usize, bool)| takes_part.then(|| Proxy::new(courier.clone(), model));
    let mut proxies = Vec::from_iter(takes_part.into_iter().enumerate().map(proxy));
    let models = proxies.iter_mut().map(|proxy| Some(proxy.as_mut()? as _));
    initialize(plan, &mut Vec::from_iter(models), &Default::default())?;
    proxies.iter_mut().flatten().for_each(Proxy::flush);
    Ok(())
}

fn start(coordinator: &mut Coordinator, controls: &Controls, continuity: &Continuity) {
    let (plan, first) = (coordinator.plan, continuity.first_point());
    let Grid {
        stop, step, steps, ..
    } = plan.timing.grid;
    let until = controls.replay(coordinator).unwrap_or(steps);
    for (model, key, value) in continuity.changes.iter().cloned() {
        coordinator.change(model, key, value, Some(first));
    }
    for node in plan.all_nodes() {
        if !plan.takes_steps(node) {
            coordinator.stages[node] = Stage::Started;
            continue;
        }
        if let Some(saved) = &continuity.resumed {
            let members = plan.members_of(node).iter();
            let models = members.filter_map(|model| saved.models.get(model.index));
            let share = Saved {
                point: saved.point,
                models: models.cloned().collect(),
                caller: saved.caller.clone(),
            };
            coordinator.order(node, &Order::Resume(Box::new(share)));
        }
        if let Some(saves) = &continuity.saves {
            coordinator.order(node, &Order::Save(saves.when));
        }
        coordinator.order(node, &Order::Start { until });
    }
    coordinator.outcome.started_at = Some(now());
    if let Some(pacing) = plan.timing.pacing {
        coordinator.wait(|it| it.have_reached(Stage::Started));
        let rest = Grid::new(plan.timing.grid.time(first), stop, step);
        coordinator.time_server = Some(TimeServer::new(pacing, &rest, now()));
    }
}
