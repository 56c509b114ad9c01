//! Seeded schedules of loss, repetition, reordering and death. Each must end on every member, with
//! the plain loop's rows or the right error.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;
use fmi_master::by_hand::roster::{HEARTBEAT, Roster};
use fmi_master::by_hand::status::{MASTER, PROTOCOL, State, Status, Verdict, describe};
use fmi_master::ending::{Ending, Measure, WindDown};
use fmi_node::protocol::Notice;
use fmi_sim::plan::Plan;
use fmi_sim::settings::Settings;
use fmi_sys::{BaseType, Value};

use crate::Planner;
use crate::mixers::Case;
use crate::network::{Datagram, Mishap, Node, RUN, Wire};

const SCHEDULES: u64 = 1000;
const TICK: Duration = Duration::from_millis(10);
/// Every member ends this soon after a death, a model's failure, or its request to terminate.
const PROMISED: Duration = Duration::from_secs(3);
const HANG: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
enum Fate {
    Completes,
    /// A node dies after so many steps. The last member is the coordinator, which counts the first node's.
    Dies {
        member: usize,
        steps: u64,
    },
    Model {
        mishap: Mishap,
        model: usize,
        point: u64,
    },
}

/// The nodes, and after them the coordinator. Orders and notices have a reliable link, so here they are
/// handed over directly.
struct World<'a> {
    plan: &'a Plan,
    nodes: Vec<Node<'a>>,
    /// The chance that each node gets to work in a tick.
    speeds: Vec<f64>,
    rosters: Vec<Roster>,
    endings: Vec<Option<Verdict>>,
    is_done: Vec<bool>,
    dead: Option<usize>,
    /// When the run's fate struck.
    struck_at: Option<Duration>,
    wind_down: WindDown,
    datagrams: Wire<(usize, Datagram)>,
    statuses: Wire<(usize, Status)>,
    now: Duration,
}

impl<'a> World<'a> {
    fn new(case: &Case, plan: &'a Plan, fate: Fate, random: &mut Rng) -> World<'a> {
        let names: Vec<&str> = plan.nodes.iter().map(|node| node.name.as_str()).collect();
        let roster = |(process, name): (u64, &&str)| {
            let mut own = Status {
                protocol: PROTOCOL,
                process,
                name: name.to_string(),
                ..Status::default()
            };
            own.given
                .extend((*name == MASTER).then(|| ("remote".into(), names.join("\n"))));
            Roster::new(own, MASTER)
        };
        let (mixers, frame_bytes) = (case.initialized(), [24, 64, 1400][random.usize(..3)]);
        let mishap = match fate {
            Fate::Model {
                mishap,
                model,
                point,
            } => Some((mishap, model, point)),
            _ => None,
        };
        World {
            plan,
            nodes: plan
                .all_nodes()
                .map(|node| Node::new(plan, node, &mixers, mishap, frame_bytes))
                .collect(),
            speeds: names.iter().map(|_| 0.2 + random.f64()).collect(),
            rosters: (1..)
                .zip(names.iter().chain([&MASTER]))
                .map(roster)
                .collect(),
            endings: vec![None; names.len() + 1],
            is_done: vec![false; names.len()],
            dead: None,
            struck_at: None,
            wind_down: WindDown::default(),
            datagrams: Wire::new(random),
            statuses: Wire::new(random),
            now: Duration::ZERO,
        }
    }

    fn is_alive(&self, member: usize) -> bool {
        self.dead.is_none_or(|dead| dead != member)
    }

    fn exchange_statuses(&mut self) {
        let (now, coordinator) = (self.now, self.nodes.len());
        while let Some((member, status)) = self.statuses.receive(now) {
            self.rosters[member].handle_status(status, now);
        }
        if now.as_millis().is_multiple_of(HEARTBEAT.as_millis()) {
            for (from, to) in
                (0..coordinator).flat_map(|node| [(node, coordinator), (coordinator, node)])
            {
                if self.is_alive(from) {
                    self.rosters[from].handle_time(now);
                    self.statuses
                        .send((to, self.rosters[from].own.clone()), now);
                }
            }
        }
    }

    fn work(&mut self, node: usize, may_step: bool) {
        self.endings[node] = self.rosters[node].verdict().cloned();
        if self.endings[node].is_none() && self.rosters[node].own.state == State::Running {
            if may_step {
                self.nodes[node].advance(self.now);
            }
            self.nodes[node].transmit(&mut self.datagrams, self.now);
        }
    }

    fn coordinator(&mut self) {
        let (now, coordinator) = (self.now, self.nodes.len());
        let roster = &mut self.rosters[coordinator];
        if roster.own.state == State::Joining && roster.waits_for().is_none() {
            roster.begin(RUN);
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            for notice in node.notices.drain(..) {
                self.is_done[index] |= !matches!(notice, Notice::Terminated { .. });
                if !matches!(notice, Notice::Finished(_)) {
                    self.struck_at.get_or_insert(now);
                }
                match notice {
                    Notice::Terminated { model, time, point } => {
                        self.wind_down.handle_termination(model, time, point)
                    }
                    Notice::Failed(fault) => self.wind_down.handle_fault(
                        self.plan.describe_fault(index, &fault),
                        &fault,
                        now,
                    ),
                    _ => {}
                }
            }
        }
        if let Some(verdict) = roster.verdict() {
            self.wind_down.decide(Ending::told(verdict.clone()), now);
        }
        match self.wind_down.poll(now) {
            Some(Measure::StopAt(point)) => self
                .nodes
                .iter_mut()
                .for_each(|node| node.stepper.engine.handle_stop(point)),
            Some(Measure::Kill) => self.is_done.fill(true),
            None => {}
        }
        if !self.is_done.contains(&false) {
            let verdict = self.wind_down.ending().verdict(self.plan);
            roster.end(verdict.clone());
            self.endings[coordinator] = Some(verdict);
        }
    }

    fn run(&mut self, fate: Fate, window: u64, random: &mut Rng) {
        let coordinator = self.nodes.len();
        while (0..=coordinator)
            .any(|member| self.is_alive(member) && self.endings[member].is_none())
        {
            self.now += TICK;
            assert!(
                self.now < self.struck_at.map_or(HANG, |at| at + PROMISED),
                "it hangs"
            );
            let all_have_joined = self
                .rosters
                .iter()
                .all(|roster| roster.own.state == State::Running);
            if let Fate::Dies { member, steps } = fate
                && self.nodes[member % coordinator].stepper.engine.steps() >= steps
                && (all_have_joined || member < coordinator)
            {
                self.dead = Some(member);
                self.struck_at.get_or_insert(self.now);
            }
            self.exchange_statuses();
            while let Some((node, datagram)) = self.datagrams.receive(self.now) {
                self.nodes[node].handle_datagram(datagram, self.now);
            }
            for node in 0..coordinator {
                if self.is_alive(node) {
                    self.work(node, random.f64() < self.speeds[node]);
                }
            }
            if self.is_alive(coordinator) && self.endings[coordinator].is_none() {
                self.coordinator();
            }
            // Every buffer holds only samples that have been sent and not yet used. The way back
            // from a receiver to its sender has at most two acks.
            for channel in &self.plan.channels {
                let [sent, used] =
                    [channel.from, channel.to].map(|node| self.nodes[node].stepper.engine.steps());
                assert!(
                    sent <= used + 2 * window + coordinator as u64,
                    "{sent} samples sent, {used} used"
                );
            }
        }
    }

    /// The rows that every node has finished.
    fn rows(&self) -> Vec<Vec<Value>> {
        let finished = self.nodes.iter().map(|node| node.rows.len()).min().unwrap();
        let row = |row: usize| {
            let cell = |column: &fmi_sim::plan::Column| {
                let part = &self.nodes[column.node].rows[row];
                if column.base != BaseType::String {
                    return column.base.of_word(part.numbers[column.position]);
                }
                let text = part
                    .text
                    .split(|&byte| byte == 0)
                    .nth(column.position)
                    .unwrap();
                Value::String(String::from_utf8_lossy(text).into())
            };
            self.plan.columns.iter().map(cell).collect()
        };
        (0..finished).map(row).collect()
    }
}

/// Returns the exit status.
fn play(planner: &Planner, seed: u64) -> u8 {
    let random = &mut Rng::with_seed(seed);
    let case = Case::random(random, |random| Some(random.usize(..5)));
    let mut settings = Settings::default();
    let window = random.u32(1..4);
    settings.experiment.window = Some(window);
    let plan = planner.plan(&case.toml(), &settings);
    let model = random.usize(..plan.system.models.len());
    let point = random.u64(..4) * plan.timing.multiples[model];
    let fate = match random.u8(..6) {
        0 | 1 => Fate::Dies {
            member: random.usize(..=plan.nodes.len()),
            steps: random.u64(1..10),
        },
        2 => Fate::Model {
            mishap: Mishap::Error,
            model,
            point,
        },
        3 => Fate::Model {
            mishap: Mishap::Terminate,
            model,
            point,
        },
        _ => Fate::Completes,
    };
    println!("seed {seed}: {fate:?}");
    let mut world = World::new(&case, &plan, fate, random);
    world.run(fate, window.into(), random);

    let (times, expected): (Vec<f64>, Vec<_>) = case.rows().into_iter().unzip();
    let rows = world.rows();
    assert_eq!(rows, expected[..rows.len()]);
    let reached = times.partition_point(|&time| time <= point as f64 / 10.0);
    let who = plan.describe_model(model);
    let (status, phrase, row_counts) = match fate {
        Fate::Completes => (0, String::new(), times.len()..=times.len()),
        Fate::Model {
            mishap: Mishap::Terminate,
            ..
        } => (0, format!("{who} asked to terminate"), reached..=reached),
        Fate::Model { .. } => (
            1,
            format!("{who} stopped at t = {} s", point as f64 / 10.0),
            0..=reached,
        ),
        Fate::Dies { member, .. } => {
            let name = describe(plan.nodes.get(member).map_or(MASTER, |node| &node.name));
            (1, format!("{name} has given"), 0..=times.len())
        }
    };
    assert!(row_counts.contains(&rows.len()), "{} rows", rows.len());
    for verdict in world.endings.iter().flatten() {
        assert!(
            verdict.exit_status == status && verdict.message.contains(&phrase),
            "{verdict:?}"
        );
    }
    status
}

#[test]
fn every_schedule_ends_with_the_right_result_or_the_right_error() {
    let planner = Planner::new(&fmus::archive("mixer"));
    let mut statuses = HashMap::new();
    for seed in 0..SCHEDULES {
        *statuses.entry(play(&planner, seed)).or_insert(0) += 1;
    }
    assert!(statuses[&0] > SCHEDULES / 3 && statuses[&1] > SCHEDULES / 3);
}
