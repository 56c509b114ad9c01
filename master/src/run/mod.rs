//! One run from a plan to its files, as `ring`, `run` and `fmi-node` all do it.

mod discovery;
mod selection;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use fmi_node::now;
use fmi_node::peers::Peers;
use fmi_sys::Scratch;
use fmi_system::Transport;

use crate::cli::flags::RunFlags;
use crate::control::Controls;
use crate::control::socket::{self, Identity};
use crate::estimate::Estimate;
use crate::record::{Csv, Sink};
use crate::supervise::Outcome;
use crate::supervise::{Archives, Hosting, Rendezvous, Role, Site, Uplink, random_id, supervise};
use crate::watch::{self, Watch};
use crate::{Failure, report, say, summary};
pub use discovery::{Discovery, check_participants};
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
pub use selection::recorded;
use selection::{Narrowed, widened};

/// Who else supervises a part of the run.
pub enum Company<'a> {
    Alone,
    Lead {
        peers: &'a Peers,
        /// The nodes to launch here.
        nodes: Vec<usize>,
        gathers_rows: bool,
        /// Tells the others how to find the run.
        brief: &'a dyn Fn(&Site),
    },
    Follower {
        uplink: Uplink<'a>,
        node: usize,
        rendezvous: Rendezvous,
    },
}

/// Launches every node of the plan on this host.
pub fn launch(
    plan: &Plan,
    settings: &Settings,
    flags: &RunFlags,
    estimate: Option<Estimate>,
    scratch: &Scratch,
) -> Result<(), Failure> {
    check_participants(plan, settings.shares_domain)?;
    let mut shown = Vec::new();
    if flags.output.report.is_some() || flags.control.watch {
        shown.extend(
            report::bodies(&plan.system)
                .flat_map(|(_, axes)| axes)
                .flatten(),
        );
    }
    if flags.control.watch {
        shown.extend(watch::settable(plan));
    }
    let wider = widened(plan, settings, shown)?;
    let archives = Archives::unpack(&plan.system, 0..plan.system.models.len(), scratch)?;
    let mut hosting = flags.hosting(scratch, &archives)?;
    let _discovery = match plan.transport {
        Transport::Dds if settings.shares_domain => Discovery::open(&hosting.domain),
        Transport::Dds => Discovery::private(&mut hosting, plan.nodes.len())?,
        _ => Discovery::default(),
    };
    conduct(
        plan,
        wider.as_ref(),
        flags,
        &hosting,
        Company::Alone,
        estimate,
    )
}

/// Runs a plan on this host with no word to the user, and no commands but those of `replay`.
pub fn unattended(
    plan: &Plan,
    hosting: &Hosting,
    replay: Option<&Path>,
    sinks: &mut [&mut dyn Sink],
) -> Result<Outcome, Failure> {
    // A log is made at the first command, and nobody can give one.
    let mut controls = Controls::new(plan, PathBuf::new(), replay)?;
    let site = Site::found(
        plan,
        hosting,
        random_id(),
        &Vec::from_iter(plan.all_nodes()),
    )?;
    let role = Role::Lead {
        controls: &mut controls,
        shows_progress: false,
        peers: None,
    };
    Ok(supervise(site, role, sinks))
}

pub fn execute(
    plan: &Plan,
    flags: &RunFlags,
    hosting: &Hosting,
    company: Company,
) -> Result<(), Failure> {
    conduct(plan, None, flags, hosting, company, None)
}

/// `asked` has the result's columns. If there is a `wider` plan, it is the one that runs.
fn conduct(
    asked: &Plan,
    wider: Option<&Plan>,
    flags: &RunFlags,
    hosting: &Hosting,
    company: Company,
    mut estimate: Option<Estimate>,
) -> Result<(), Failure> {
    let (plan, output) = (wider.unwrap_or(asked), &flags.output);
    let is_held_back = flags.control.watch
        && output.output_file.is_none()
        && watch::may_share_screen_with_stdout();
    let held_back = is_held_back.then(|| hosting.scratch.path().join("result.csv"));
    let records_here = !matches!(&company, Company::Follower { uplink, .. } if uplink.sends_rows);
    let mut csv = records_here
        .then(|| {
            Csv::create(
                asked,
                held_back.as_deref().or(output.output_file.as_deref()),
            )
        })
        .transpose()?;
    let log = command_log(flags);
    let logged_at = || log.metadata().and_then(|file| file.modified()).ok();
    let logged_before = logged_at();
    let mut controls = Controls::new(plan, log.clone(), flags.control.replay.as_deref())?;
    plan.warnings
        .iter()
        .for_each(|warning| say!("warning: {warning}"));
    if !matches!(company, Company::Follower { .. }) {
        let identity = Identity {
            pid: Some(std::process::id()),
            domain: Some(hosting.domain.id),
            name_prefix: Some(hosting.domain.prefix.clone()),
        };
        socket::serve(hosting.scratch, plan, &identity, controls.controller())?;
    }
    let mut traces = output.report.is_some().then(|| report::traces(plan));
    let mut watch = flags
        .control
        .watch
        .then(|| Watch::open(plan, controls.controller()))
        .transpose()?;
    let lead = |controls, peers| Role::Lead {
        controls,
        shows_progress: true,
        peers,
    };
    let (site, role) = match company {
        Company::Alone => (
            Site::found(
                plan,
                hosting,
                random_id(),
                &Vec::from_iter(plan.all_nodes()),
            )?,
            lead(&mut controls, None),
        ),
        Company::Lead {
            peers,
            nodes,
            gathers_rows,
            brief,
        } => {
            let run = peers.lock().roster.own.run;
            let site = Site::found(plan, hosting, run, &nodes)?;
            brief(&site);
            (site, lead(&mut controls, Some((peers, gathers_rows))))
        }
        Company::Follower {
            uplink,
            node,
            rendezvous,
        } => (
            Site::join(plan, hosting, rendezvous, &[node])?,
            Role::Follower(uplink),
        ),
    };
    let outcome = {
        let rows = estimate.as_mut().map(|estimate| &mut estimate.rows);
        let mut sinks: Vec<_> = sink(csv.as_mut()).chain(sink(rows)).collect();
        let mut narrowed = Vec::new();
        if wider.is_some() {
            narrowed.extend(sinks.drain(..).map(|sink| Narrowed::new(sink, asked, plan)));
        }
        let narrowed = narrowed
            .iter_mut()
            .flat_map(|narrowed| sink(Some(narrowed)));
        let views = sink(traces.as_mut()).chain(sink(watch.as_mut()));
        let direct = sinks.into_iter().map(|sink| sink as &mut dyn Sink);
        supervise(
            site,
            role,
            &mut Vec::from_iter(direct.chain(narrowed).chain(views)),
        )
    };
    drop(watch);
    let printed = held_back.map_or(Ok(()), |path| print_file(&path));
    controls.finish(outcome.recorded.last_time);

    let place = |csv: &Csv| {
        if is_held_back {
            "standard output".into()
        } else {
            csv.name()
        }
    };
    let written = csv.map(|csv| (csv.written, place(&csv)));
    let mut result = summary::tell(plan, &outcome, written, now() - flags.launched).and(printed);
    let timings = output.timings_file.as_deref().map_or(Ok(()), |path| {
        summary::write_timings(path, plan, &outcome, flags.launched)
    });
    let mut described = traces.map(|traces| (report::describe(plan, &outcome), traces));
    if let Some(estimate) = estimate.filter(|_| result.is_ok()) {
        let commands = (logged_at() != logged_before)
            .then_some(&log)
            .or(flags.control.replay.as_ref());
        let gist = estimate.finish(hosting, commands.map(PathBuf::as_path));
        if let (Ok(gist), Some((run, _))) = (&gist, &mut described) {
            run.facts.push(("Estimated error".into(), gist.clone()));
        }
        result = gist.map(drop);
    }
    let page = output.report.as_ref().zip(described);
    let page = page.map_or(Ok(()), |(path, (run, traces))| {
        report::write(path, &run, &traces)
    });
    result.and(timings).and(page)
}

fn sink<'a>(sink: Option<&'a mut impl Sink>) -> impl Iterator<Item = &'a mut (dyn Sink + 'a)> {
    sink.into_iter().map(|sink| sink as &mut dyn Sink)
}

fn print_file(path: &Path) -> Result<(), Failure> {
    let copied = File::open(path).and_then(|mut file| io::copy(&mut file, &mut io::stdout()));
    copied
        .map(drop)
        .map_err(|error| Failure::run(format!("cannot write to standard output: {error}")))
}

fn command_log(flags: &RunFlags) -> PathBuf {
    let beside_result = flags
        .output
        .output_file
        .as_ref()
        .filter(|path| !path.starts_with("/dev"))
        .map(|path| path.with_extension("commands.csv"));
    let default = || format!("fmi-master-{}.commands.csv", std::process::id()).into();
    flags
        .control
        .command_log
        .clone()
        .or(beside_result)
        .unwrap_or_else(default)
}
