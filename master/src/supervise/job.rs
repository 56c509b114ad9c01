//! What a launched node is given: its share of the plan, and how to reach the others.

use fmi_node::protocol::Job;
use fmi_node::shm::{Layout, Segment};
use fmi_node::transport::dds::{Attachment, Endpoints};
use fmi_node::transport::{Carrier, Route, Routes};
use fmi_node::wine::Wine;
use fmi_sim::schedule::ModelPlan;

use crate::by_hand::Rendezvous;
use crate::hosting::Hosting;
use fmi_sim::Failure;
use fmi_sim::plan::{Channel, Plan};
use std::collections::HashMap;
use std::path::Path;

/// With more nodes than this on a core, the scheduler takes too long to come round to the right one.
const YIELDING_NODES_PER_CORE: usize = 12;

pub fn layout(plan: &Plan) -> Layout {
    let bytes = |channel: &Channel| match channel.carrier {
        Carrier::Shm => (channel.bytes * 4)
            .next_power_of_two()
            .clamp(16 << 10, 4 << 20),
        _ => 0,
    };
    Layout {
        nodes: plan.nodes.len(),
        models: plan.system.models.len(),
        channel_bytes: plan.channels.iter().map(bytes).collect(),
    }
}

/// Makes the jobs of one supervisor's nodes.
pub struct Jobs<'a> {
    pub plan: &'a Plan,
    pub hosting: &'a Hosting,
    pub nodes: &'a [usize],
    /// For the FMUs' private files.
    pub files: &'a Path,
    /// By position in the system, the models to load in the place of the plan's.
    pub revised: HashMap<usize, &'a ModelPlan>,
}

impl Jobs<'_> {
    fn wine(&self, node: usize) -> Result<Option<Wine>, Failure> {
        let models = self.plan.nodes[node].models.iter();
        let models = models.filter(|model| !self.hosting.supplies(&model.name));
        let (windows, linux): (Vec<_>, Vec<_>) = models
            .map(|model| &self.plan.system.models[model.index])
            .partition(|model| model.fmu.needs_wine());
        match (windows.first(), linux.first()) {
            // Only models that share a solver can get here.
            (Some(windows), Some(linux)) => Err(Failure::input(format!(
                "{} is for Windows and {} is for Linux, so they cannot share a solver\n  run one of them as Co-Simulation, or export both for one system",
                windows.name, linux.name
            ))),
            (windows, _) => windows
                .map(|model| self.hosting.wine(&model.fmu))
                .transpose(),
        }
    }

    pub fn of(
        &self,
        node: usize,
        segment: &Segment,
        rendezvous: &Rendezvous,
    ) -> Result<Job, Failure> {
        let (plan, hosting, nodes) = (self.plan, self.hosting, self.nodes);
        let own = &plan.nodes[node];
        let with_fmu = |model: &ModelPlan| {
            let fmu = hosting.unpack(&plan.system.models[model.index].fmu)?;
            let model = *self.revised.get(&model.index).unwrap_or(&model);
            Ok((model.clone(), fmu.keeping_files_in(self.files)))
        };
        // The followers of a ring know the habits of their own FMUs, which the coordinator does not.
        let stays_alone =
            |model: &ModelPlan| !plan.system.models[model.index].fmu.habits().starts_threads;
        let core = rendezvous
            .core
            .filter(|_| own.models.iter().all(stays_alone));
        let routes = routes(plan, hosting, rendezvous, node);
        let cores_in_use = if core.is_some() { 1 } else { hosting.cores };
        let computing_at_once = if plan.is_sequential { 1 } else { nodes.len() };
        let is_supplied = |model: &&ModelPlan| hosting.supplies(&model.name);
        let members = plan.members_of(node).iter();
        let loaded = own.models.iter().filter(|model| !is_supplied(model));
        let hears_hla = routes.inlets.iter().any(|it| it.carrier == Carrier::Hla);
        Ok(Job {
            name: own.name.clone(),
            first_node: nodes[0],
            schedule: own.schedule.clone(),
            models: loaded.map(with_fmu).collect::<Result<_, Failure>>()?,
            supplied: (members.clone().filter(is_supplied))
                .map(|model| model.index)
                .collect(),
            proxied: (members.enumerate())
                .filter(|(_, model)| plan.node_of[model.index] != node || is_supplied(model))
                .map(|(position, model)| (position, model.clone()))
                .collect(),
            table: own.table.clone(),
            segment: segment.path(),
            layout: segment.layout().clone(),
            core,
            yields: plan.nodes.len() <= YIELDING_NODES_PER_CORE * cores_in_use && !hears_hla,
            routes,
            // Twice its share, since the others may have little to do.
            threads: (2 * hosting.cores / computing_at_once).clamp(1, hosting.cores),
            timed: hosting.timed,
            can_stall: plan.uses(Carrier::Dds) || plan.uses(Carrier::Hla),
            logging: hosting.logging,
            join_timeout: hosting.join_timeout,
            wine: self.wine(node)?,
            working_directory: hosting.working_directory.clone(),
        })
    }
}

fn routes(plan: &Plan, hosting: &Hosting, rendezvous: &Rendezvous, node: usize) -> Routes {
    let schedule = &plan.nodes[node].schedule;
    let route = |(end, channel): (usize, usize)| {
        let Channel { from, to, .. } = plan.channels[channel];
        let peer = if from == node { to } else { from };
        Route {
            end,
            channel,
            carrier: plan.channels[channel].carrier,
            name: plan.channels[channel].name.clone(),
            peer,
            peer_name: plan.describe_node(peer),
            width: plan.channels[channel].width,
            endpoints: Endpoints::default(),
        }
    };
    let inlets = schedule.inlets.iter().map(|inlet| inlet.channel);
    let outlets = schedule.outlets.iter().map(|outlet| outlet.channel);
    let mut channels = inlets.clone().chain(outlets.clone());
    let crosses_hosts = channels.any(|channel| {
        let Channel { from, to, .. } = plan.channels[channel];
        plan.nodes[from].is_remote || plan.nodes[to].is_remote
    });
    Routes {
        node,
        run: rendezvous.run,
        inlets: inlets.enumerate().map(route).collect(),
        outlets: outlets.enumerate().map(route).collect(),
        dds: Attachment {
            domain: hosting.dds.domain.clone(),
            crosses_hosts,
            ..Attachment::default()
        },
        publishes_time: plan.timing.pacing.is_some() && time_publisher(plan) == Some(node),
        wants_latest: plan.timing.pacing.is_some_and(|it| it.adaptive.is_some()),
        rti_port: rendezvous.rti_port,
    }
}

/// A node that speaks DDS anyway, if there is one.
fn time_publisher(plan: &Plan) -> Option<usize> {
    let mut channels = plan.channels.iter();
    let on_dds = channels.find(|channel| channel.carrier == Carrier::Dds);
    let alone = (plan.transport == Carrier::Dds).then_some(0);
    on_dds.map(|channel| channel.from).or(alone)
}
