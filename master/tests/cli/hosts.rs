//! Runs that span hosts, and runs that must not.

mod datagrams;
mod network;
mod privacy;

use crate::by_hand::{ENDLESS, await_rows, await_words, joined};
use crate::common::{Folder, MASTER, NODE, Running, eventually};
use crate::faults::rows_kept;
use network::{Network, address};

const INSECURE: &str = "--interface eth0 --insecure";

/// Every type crosses between hosts, in both directions. `a` and `b` share a host.
const MIXERS: &str = "
experiment = { stop-time = 10, step-size = 0.1 }
models.a = { fmu = 'mixer.fmu', node = 'left', start-values.string1 = 'x' }
models.b = { fmu = 'mixer.fmu', node = 'right', start-values.seed = 7 }
models.c = { fmu = 'mixer.fmu', node = 'rig', start-values.seed = 3 }
connections = [
  { from = 'a.real', to = 'b.real1' }, { from = 'b.real', to = 'c.real1' }, { from = 'c.real', to = 'a.real1' },
  { from = 'a.string', to = 'c.string1' }, { from = 'c.string', to = 'b.string1' },
  { from = 'b.integer', to = 'c.integer2' }, { from = 'c.boolean', to = 'a.boolean2' },
  { from = 'c.level', to = 'b.level1' },
]";

struct Lab {
    network: Network,
    folder: Folder,
    has_credentials: bool,
    /// A `--peer` for each host, where there is no multicast.
    peers: String,
}

impl Lab {
    fn new(hosts: usize) -> Lab {
        let folder = Folder::with(&["bouncingBall", "mixer"]);
        folder.write("system.toml", MIXERS);
        Lab {
            network: Network::new(hosts),
            folder,
            has_credentials: false,
            peers: String::new(),
        }
    }

    #[cfg(feature = "security")]
    fn with_credentials(hosts: usize) -> Lab {
        let lab = Lab {
            has_credentials: true,
            ..Lab::new(hosts)
        };
        lab.make_credentials("keys host0 host1");
        lab.make_credentials("keys host2");
        lab
    }

    #[cfg(feature = "security")]
    fn make_credentials(&self, arguments: &str) {
        self.folder.master(&format!("credentials {arguments}")).ok();
    }

    fn start_with(&self, host: usize, program: &str, arguments: &str) -> Running {
        self.network.hosts[host].start(&self.folder, program, arguments)
    }

    fn start(&self, host: usize, program: &str, arguments: &str) -> Running {
        let access = match self.has_credentials {
            true => format!("--interface eth0 --credentials keys/host{host}"),
            false => INSECURE.into(),
        };
        self.start_with(
            host,
            program,
            &format!("{arguments} {access} {}", self.peers),
        )
    }

    /// Ranks take turns on the first three hosts.
    fn ball(&self, rank: usize, flags: &str) -> Running {
        self.start(
            (rank - 1) % 3,
            NODE,
            &format!("--fmu bouncingBall.fmu --rank {rank} {flags}"),
        )
    }

    fn ring(&self, nodes: usize, flags: &str) -> Vec<Running> {
        Vec::from_iter((1..=nodes).map(|rank| self.ball(rank, &format!("--nodes {nodes} {flags}"))))
    }

    /// The master, and the remote node.
    fn system(&self, flags: &str) -> [Running; 2] {
        [
            self.start(0, MASTER, &format!("run system.toml --remote rig {flags}")),
            self.start(1, NODE, "--system system.toml --name rig"),
        ]
    }

    /// The ring's result, from a system of balls in one process.
    fn ring_in_one_process(&self, nodes: usize, flags: &str) -> String {
        let ball = |rank: usize| {
            let next = rank % nodes + 1;
            format!(
                "[models.node{rank}]\nfmu = 'bouncingBall.fmu'\n\
                 [[connections]]\nfrom = 'node{rank}.h'\nto = 'node{next}.h'\noverwrite = true\n"
            )
        };
        self.folder
            .write("ring.toml", String::from_iter((1..=nodes).map(ball)));
        self.folder
            .master(&format!("run ring.toml --algorithm gauss-seidel {flags}"))
            .ok()
    }

    fn system_in_one_process(&self, flags: &str) -> String {
        let unplaced = self
            .folder
            .read("system.toml")
            .replace("node = '", "node = 'all");
        let unplaced = ["left", "right", "rig"]
            .iter()
            .fold(unplaced, |text, node| {
                text.replace(&format!("all{node}"), "all")
            });
        self.folder.write("one.toml", unplaced);
        self.folder
            .master(&format!("run one.toml {flags}"))
            .expect(0, &["in 1 node"])
            .stdout
    }

    #[track_caller]
    fn assert_ring(&self, nodes: usize) {
        assert_eq!(
            joined(self.ring(nodes, "")),
            self.ring_in_one_process(nodes, "")
        );
    }

    #[track_caller]
    fn assert_system(&self, flags: &str) {
        let [master, node] = self.system(flags);
        let result = master.wait().ok();
        assert_eq!(node.wait().ok(), "");
        assert!(
            result == self.system_in_one_process(flags),
            "{result:.2000}"
        );
    }

    /// Two `wide` models in a loop, one on each host.
    fn use_wide_samples(&self, width: usize) {
        self.folder.write("wide.fmu", fmus::wide(width));
        let mut system = "models.a = { fmu = 'wide.fmu', node = 'left' }\nmodels.b = { fmu = 'wide.fmu', node = 'rig' }\n".to_owned();
        for i in 1..=width {
            system +=
                &format!("[[connections]]\nfrom = 'a.y[{i}]'\nto = 'b.u[{i}]'\noffset = {i}\n");
        }
        system += "[[connections]]\nfrom = 'b.y[1]'\nto = 'a.u[2]'\n";
        self.folder.write("system.toml", system);
    }

    #[track_caller]
    fn assert_runs_without_multicast_and_with_loss(mut self) {
        for (number, host) in self.network.hosts.iter().enumerate() {
            self.peers += &format!("--peer {} ", address(number));
            host.drop_packets("ip daddr 224.0.0.0/4");
        }
        // As on a VPN.
        self.network.hosts[2].shell("ip link set eth0 multicast off");
        self.lose_a_tenth();
        let heard = self.overhear(|| {
            self.assert_ring(4);
            self.assert_system("");
        });
        // These are the ports that the docs tell a firewall to pass.
        for packet in heard {
            let port = u16::from_be_bytes([packet[22], packet[23]]);
            let is_later_fragment = u16::from_be_bytes([packet[6], packet[7]]) & 0x1fff != 0;
            assert!(
                packet[16] == 192 && (is_later_fragment || (7402..7430).contains(&port)),
                "{packet:?}"
            );
        }
    }

    fn lose_a_tenth(&self) {
        for host in &self.network.hosts {
            host.drop_packets("meta l4proto udp numgen random mod 10 == 0");
        }
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn hosts_give_the_bytes_of_one_process() {
    let lab = Lab::new(3);
    lab.assert_ring(3);
    lab.assert_system("");
    lab.assert_system("--algorithm gauss-seidel --start-value c.gain=0.5 --output-interval 0.5");
    lab.assert_system("--real-time=10");
}

#[test]
#[cfg(feature = "security")]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn hosts_with_credentials_give_the_bytes_of_one_process() {
    let lab = Lab::with_credentials(3);
    lab.assert_ring(3);
    lab.assert_system("");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn lost_datagrams_do_not_change_the_result() {
    let lab = Lab::new(3);
    lab.lose_a_tenth();
    lab.assert_ring(5);
    lab.assert_system("");
    assert!(
        lab.network
            .hosts
            .iter()
            .all(|host| host.has_dropped_packets())
    );
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn peers_need_no_multicast() {
    let lab = Lab::new(3);
    lab.assert_runs_without_multicast_and_with_loss();
}

#[test]
#[cfg(feature = "security")]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn hosts_with_credentials_need_no_multicast() {
    let lab = Lab::with_credentials(3);
    lab.assert_runs_without_multicast_and_with_loss();
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn delayed_repeated_and_reordered_datagrams_do_not_change_the_result() {
    let lab = Lab::new(3);
    lab.network.add_detours();
    lab.assert_ring(3);
    lab.assert_system("");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn samples_of_8_kb_cross_a_lossy_network() {
    let lab = Lab::new(2);
    lab.use_wide_samples(1000);
    lab.lose_a_tenth();
    lab.assert_system("--stop-time 2");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn samples_of_1_mb_cross_hosts() {
    let lab = Lab::new(2);
    lab.use_wide_samples(1 << 17);
    lab.assert_system("--stop-time 0.3");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn discovery_on_loopback_comes_to_an_end() {
    let lab = Lab::new(1);
    let sent = || -> u64 {
        let script = "awk '/^Udp: [0-9]/ { print $5 }' /proc/net/snmp";
        lab.network.hosts[0].shell(script).trim().parse().unwrap()
    };
    for (flags, nodes) in [("", 7), ("--domain 0", 14)] {
        let flags =
            format!("ring --nodes {nodes} {flags} --real-time --step-size 1 --stop-time 1000");
        let master = lab.start_with(0, MASTER, &flags);
        await_rows(&master, 2);
        // A step takes three datagrams a node. Discovery would add 60 a second for each of its peers.
        let mut rows = 2;
        eventually("a quiet step", || {
            let before = sent();
            rows = rows.max(master.stdout().lines().count()) + 1;
            await_rows(&master, rows);
            (sent() - before < 20 * nodes).then_some(())
        });
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_cut_link_ends_the_system_on_both_hosts() {
    let lab = Lab::new(2);
    let [master, node] = lab.system(ENDLESS);
    await_rows(&master, 5);
    lab.network.switch.shell("ip link set port1 down");
    let ended = master
        .wait()
        .expect(1, &["node \"rig\" has given the master no sign of life"]);
    node.wait()
        .expect(1, &["the master has given node \"rig\" no sign of life"]);
    let whole = lab.system_in_one_process("--step-size 0.02 --stop-time 200");
    assert!(whole.starts_with(&ended.stdout) && ended.stdout.lines().count() > 5);
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_link_cut_between_two_followers_ends_the_ring() {
    let lab = Lab::new(3);
    let nodes = lab.ring(3, ENDLESS);
    await_rows(&nodes[2], 5);
    lab.network.hosts[2].drop_packets(&format!("ip saddr {}", address(1)));
    let whole = lab.ring_in_one_process(3, "--step-size 0.02 --stop-time 200");
    for node in nodes {
        let ended = node.wait().expect(
            1,
            &["node2 (rank 2) has given node3 (rank 3) no sign of life"],
        );
        assert!(rows_kept(&ended, &whole) >= 5);
    }
}

/// The datagram of a height is shorter than a sign of life, and longer than a receipt.
#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_firewall_that_begins_to_drop_only_samples_ends_the_ring() {
    let lab = Lab::new(3);
    let nodes = lab.ring(3, ENDLESS);
    await_rows(&nodes[2], 5);
    lab.network.hosts[2].drop_packets("udp length 100-120");
    let whole = lab.ring_in_one_process(3, "--step-size 0.02 --stop-time 200");
    for node in nodes {
        let phrases = [
            "node3 stopped at t = ",
            "that node2 sends no longer reach it",
        ];
        assert!(rows_kept(&node.wait().expect(1, &phrases), &whole) >= 5);
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_link_that_drops_large_packets_ends_the_system() {
    // In the first, rows are too large for it; in the second, samples are.
    for (host, cause) in [(0, "does not reach the master"), (1, "no longer reach it")] {
        let lab = Lab::new(2);
        lab.use_wide_samples(1000);
        let flags = "--step-size 0.02 --stop-time 20";
        let [master, node] = lab.system(&format!("{flags} --real-time"));
        await_rows(&master, 5);
        lab.network.hosts[host].drop_packets("udp length > 1000");
        let ended = master.wait().expect(1, &[cause, "firewall"]);
        node.wait().expect(1, &[cause]);
        assert!(lab.system_in_one_process(flags).starts_with(&ended.stdout));
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_slow_reader_of_the_result_is_not_a_blocked_link() {
    let lab = Lab::new(2);
    lab.use_wide_samples(1000);
    let flags = "--stop-time 80 --output-variable 'b.y*'";
    let fifo = lab.folder.path("rows");
    rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, rustix::fs::Mode::RWXU).unwrap();
    let [master, node] = lab.system(&format!("{flags} --output-file rows"));
    // The rows are more than the master has room for, so it turns the rest away meanwhile.
    let reader = "-c 'exec <rows; dd bs=1 count=1; sleep 6; cat'";
    let result = lab.folder.start("sh", reader).wait().ok();
    master.wait().ok();
    node.wait().ok();
    assert!(result == lab.system_in_one_process(flags));
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn different_systems_are_named_on_both_hosts() {
    let lab = Lab::new(2);
    lab.folder.write(
        "other.toml",
        MIXERS
            .replace("seed = 3", "seed = 4")
            .replace("c.integer2", "c.integer1"),
    );
    let node = lab.start(1, NODE, "--system other.toml --name rig");
    await_words(&node, "node \"rig\" is waiting for");
    for program in [lab.start(0, MASTER, "run system.toml --remote rig"), node] {
        let differences = [
            "different systems",
            "the start value of c.seed: 3 on the master, 4 on rig",
            "c.integer1",
        ];
        assert_eq!(program.wait().expect(2, &differences).stdout, "");
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_node_that_the_master_does_not_expect_is_told_so() {
    let lab = Lab::new(2);
    let master = lab.start(0, MASTER, "run system.toml --remote rig");
    await_words(&master, "the master is waiting for node \"rig\"");
    let stray = lab.start(1, NODE, "--system system.toml --name left");
    stray
        .wait()
        .expect(2, &["start the master with --remote left"]);
    lab.start(1, NODE, "--system system.toml --name rig")
        .wait()
        .ok();
    assert_eq!(master.wait().ok(), lab.system_in_one_process(""));
}
