//! What a launched node is given: its share of the plan, and how to reach the others.

use fmi_node::protocol::Job;
use fmi_node::shm::Layout;
use fmi_node::transport::dds::{Domain, MAX_SECLUDED};
use fmi_node::transport::{Carrier, Route, Routes};
use fmi_sim::schedule::ModelPlan;
use fmi_system::Transport;

use super::{Hosting, Site};
use fmi_sim::plan::{Channel, Plan};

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

/// `nodes_here` is how many nodes this supervisor launches.
pub fn job(site: &Site, hosting: &Hosting, node: usize, nodes_here: usize) -> Job {
    let (plan, own, core) = (site.plan, &site.plan.nodes[node], site.rendezvous.core);
    let with_fmu = |model: &ModelPlan| {
        let fmu = hosting.archives.of(&plan.system.models[model.index]);
        (model.clone(), fmu.clone())
    };
    let routes = routes(site, hosting, node);
    let cores_in_use = if core.is_some() { 1 } else { hosting.cores };
    let computing_at_once = if plan.is_sequential { 1 } else { nodes_here };
    Job {
        first_node: site.first_node,
        schedule: own.schedule.clone(),
        models: own.models.iter().map(with_fmu).collect(),
        table: own.table.clone(),
        segment: site.segment.path(),
        layout: site.segment.layout().clone(),
        core,
        yields: plan.nodes.len() <= YIELDING_NODES_PER_CORE * cores_in_use
            && routes
                .inlets
                .iter()
                .all(|route| route.carrier == Carrier::Shm),
        routes,
        // Twice its share, since the others may have little to do.
        threads: (2 * hosting.cores / computing_at_once).clamp(1, hosting.cores),
        timed: hosting.timed,
        can_stall: plan.uses(Carrier::Dds) || plan.uses(Carrier::Hla),
        trace_calls: hosting.trace_calls,
        join_timeout: hosting.join_timeout,
        scratch: hosting.scratch.path().to_path_buf(),
    }
}

fn routes(site: &Site, hosting: &Hosting, node: usize) -> Routes {
    let (plan, schedule) = (site.plan, &site.plan.nodes[node].schedule);
    let route = |(end, channel): (usize, usize)| {
        let Channel {
            from,
            to,
            carrier,
            width,
            ref name,
            ..
        } = plan.channels[channel];
        let peer = if from == node { to } else { from };
        Route {
            end,
            channel,
            carrier,
            name: name.clone(),
            peer,
            peer_name: plan.describe_node(peer),
            width,
        }
    };
    let inlets = schedule.inlets.iter().map(|inlet| inlet.channel);
    let outlets = schedule.outlets.iter().map(|outlet| outlet.channel);
    let private = hosting.private_domains.get(node / MAX_SECLUDED);
    Routes {
        node,
        run: site.rendezvous.run,
        inlets: inlets.enumerate().map(route).collect(),
        outlets: outlets.enumerate().map(route).collect(),
        domain: Domain {
            id: *private.unwrap_or(&hosting.domain.id),
            ..hosting.domain.clone()
        },
        publishes_time: plan.timing.pacing.is_some() && time_publisher(plan) == Some(node),
        rti_port: site.rendezvous.rti_port,
    }
}

/// A node that speaks DDS anyway, if there is one.
fn time_publisher(plan: &Plan) -> Option<usize> {
    let mut channels = plan.channels.iter();
    let on_dds = channels.find(|channel| channel.carrier == Carrier::Dds);
    let alone = (plan.transport == Transport::Dds).then_some(0);
    on_dds.map(|channel| channel.from).or(alone)
}
