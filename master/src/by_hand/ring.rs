//! `fmi-node --rank`: one node of a ring. Rank 1 coordinates; each node records its own column.

use std::collections::BTreeMap;
use std::path::Path;

use fmi_node::transport::dds::MAX_PARTICIPANTS;
use fmi_system::{Transport, read_input_table};
use serde::{Deserialize, Serialize};

use super::joining::{Introduction, Member, take_part};
use super::profile::Profile;
use super::role::Execute;
use super::roster::Roster;
use super::status::rank_name;
use crate::hosting::Hosting;
use crate::ring::{self, Rank};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sim::settings::{Experiment, Settings};

const PROFILE: &str = "profile";
const TRANSPORT: &str = "transport";
const START_VALUE: &str = "start-value ";

/// The flags that any one node may give for all.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Flags {
    #[serde(flatten)]
    experiment: Experiment,
    nodes: Option<usize>,
    open: bool,
}

impl Flags {
    fn given(&self) -> BTreeMap<String, String> {
        let serde_json::Value::Object(flags) = serde_json::json!(self) else {
            return BTreeMap::new();
        };
        let text = |value| match value {
            serde_json::Value::Null | serde_json::Value::Bool(false) => None,
            serde_json::Value::String(text) => Some(text),
            other => Some(other.to_string().trim_end_matches(".0").into()),
        };
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some((flag, text(value)?)))
            .collect()
    }

    /// Other programs may have given them, so they are checked again.
    fn agreed(flags: &BTreeMap<String, String>) -> Result<Flags, Failure> {
        let typed = |(flag, text): (&String, &String)| {
            let value: serde_json::Value =
                serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into());
            (flag.clone(), value)
        };
        let terms = serde_json::from_value::<Flags>(flags.iter().map(typed).collect()).ok();
        terms
            .filter(|terms| terms.experiment.is_sound())
            .ok_or_else(|| {
                Failure::input(format!("a node of this ring gave a bad flag: {flags:?}"))
            })
    }
}

/// The rank that a start value such as `node2.e=0.8` is for.
fn addressee(assignment: &str) -> Option<usize> {
    let (rank, _) = assignment.trim().strip_prefix("node")?.split_once('.')?;
    rank.parse().ok()
}

/// One node of a ring, as its user gave it.
pub struct Node<'a> {
    pub rank: usize,
    pub own: Rank,
    /// The size of the ring, if this node was told it.
    pub nodes: Option<usize>,
    pub is_open: bool,
    /// Without the input table, which can be read only for a whole system.
    pub settings: Settings,
    pub input_file: Option<&'a Path>,
    pub hosting: &'a Hosting,
}

pub fn run(node: &Node, execute: Execute) -> Result<(), Failure> {
    let (rank, hosting, settings) = (node.rank, node.hosting, &node.settings);
    let over_dds = matches!(settings.transport, None | Some(Transport::Dds));
    let most = usize::from(MAX_PARTICIPANTS);
    if let Some(nodes) = node.nodes.or(Some(rank)).filter(|&nodes| nodes > most)
        && over_dds
        && hosting.dds.domain.is_open
        && hosting.dds.domain.interface.is_none()
    {
        return Err(Failure::input(format!(
            "a DDS domain has room for {most} nodes started by hand on one host, not {nodes}\n  leave out --domain, use --transport shm, or spread them over hosts with --interface"
        )));
    }
    let terms = Flags {
        experiment: settings.experiment.clone(),
        nodes: node.nodes,
        open: node.is_open,
    };
    let mut given = terms.given();
    for assignment in &settings.start_values {
        if let Some((name, value)) = addressee(assignment).and(assignment.split_once('=')) {
            given.insert(format!("{START_VALUE}{}", name.trim()), value.into());
        }
    }
    let transport = settings.transport.unwrap_or(Transport::Dds);
    given.insert(TRANSPORT.into(), transport.to_string());

    // Mistakes in this node's own flags are not to wait until every node has joined.
    let mut alone = given.clone();
    alone.retain(|flag, _| flag.strip_prefix(START_VALUE).and_then(addressee) == Some(rank));
    alone.insert("open".into(), "true".into());
    node.plan(&(alone, vec![Profile::of(&node.own); rank]))?;
    hosting.unpack(&node.own.fmu)?;

    let profile = serde_json::json!(Profile::of(&node.own)).to_string();
    if !over_dds && hosting.dds.domain.interface.is_some() {
        return Err(Failure::input(
            "only DDS crosses hosts, so a node with --interface needs --transport dds",
        ));
    }
    let own = Introduction {
        name: &rank_name(rank),
        coordinator: &rank_name(1),
        given,
        facts: [(PROFILE.into(), profile)].into(),
        shares_memory: !over_dds,
    };
    take_part(node, &own, hosting, execute)
}

impl Member for Node<'_> {
    /// The agreed flags, and every rank's profile.
    type Terms = (BTreeMap<String, String>, Vec<Profile>);

    fn terms(&self, roster: &Roster) -> Result<Self::Terms, Failure> {
        let (mut agreed, mut profiles) = (roster.agreed(), Vec::new());
        for name in roster.expected().unwrap_or_default() {
            let profile = match roster.member(&name) {
                Some(status) if status.is_guest() => {
                    // A guest then has one sample at a time to deal with.
                    agreed.insert("window".into(), "1".into());
                    Some(Profile::of_guest())
                }
                status => status.and_then(|it| serde_json::from_str(it.facts.get(PROFILE)?).ok()),
            };
            profiles.push(
                profile.ok_or_else(|| Failure::run(format!("{name} left as the ring began")))?,
            );
        }
        Ok((agreed, profiles))
    }

    fn plan(&self, (agreed, profiles): &Self::Terms) -> Result<Plan, Failure> {
        let terms = Flags::agreed(agreed)?;
        let mut ranks: Vec<Rank> = profiles.iter().map(Profile::stand_in).collect();
        let left_out = || Failure::run("rank 1 left this node out of the ring");
        *ranks.get_mut(self.rank - 1).ok_or_else(left_out)? = self.own.clone();
        let system = ring::system(&ranks, terms.open, &self.hosting.context())?;
        let mut settings = self.settings.clone();
        if let Some(path) = self.input_file {
            settings.inputs = Some(read_input_table(path, &system)?);
        }
        settings.experiment = terms.experiment;
        settings.start_values.retain(|it| addressee(it).is_none());
        // One for a rank that the ring lacks is kept too, to be refused.
        let is_for_another = |rank| rank != self.rank && (1..=ranks.len()).contains(&rank);
        for (flag, value) in agreed {
            if let Some(name) = flag.strip_prefix(START_VALUE)
                && !addressee(name).is_some_and(is_for_another)
            {
                settings.start_values.push(format!("{name}={value}"));
            }
        }
        // Any of them may be on another host.
        settings.remote = (1..=ranks.len())
            .map(rank_name)
            .filter(|_| self.hosting.dds.domain.interface.is_some())
            .collect();
        ring::plan(system, &ranks, &settings, |model| model == self.rank - 1)
    }
}
