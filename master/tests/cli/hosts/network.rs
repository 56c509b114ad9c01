//! Hosts made of network namespaces, joined by a switch. Nothing outlives the test's process.

use std::fs::File;
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::common::{Folder, Running, eventually};

/// A namespace, which lasts as long as a process that waits for the end of its input.
pub struct Host(Child);

impl Host {
    fn new() -> Host {
        let mut holder = Command::new("unshare");
        assert!(rustix::process::geteuid().is_root(), "it needs root");
        let host = Host(
            holder
                .args(["--net", "cat"])
                .stdin(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let namespace =
            |process: &str| std::fs::read_link(format!("/proc/{process}/ns/net")).unwrap();
        eventually("a namespace", || {
            (namespace(&host.id()) != namespace("self")).then_some(())
        });
        host
    }

    fn id(&self) -> String {
        self.0.id().to_string()
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = Command::new("nsenter")
            .args(["-n", "-t", &self.id(), "sh", "-ec", script])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn start(&self, folder: &Folder, program: &str, arguments: &str) -> Running {
        let program = shlex::try_quote(program).unwrap();
        folder.start(
            "nsenter",
            &format!("-n -t {} {program} {arguments}", self.id()),
        )
    }

    /// Sockets that `open` makes belong to this host.
    pub fn within<T: Send>(&self, open: impl FnOnce() -> T + Send) -> T {
        let namespace = File::open(format!("/proc/{}/ns/net", self.id())).unwrap();
        std::thread::scope(|scope| {
            let inside = scope.spawn(|| {
                move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))
                    .unwrap();
                open()
            });
            inside.join().unwrap()
        })
    }

    /// Drops the arriving packets that match an nftables expression.
    pub fn drop_packets(&self, matching: &str) {
        self.shell(&format!(
            "nft 'add table inet faults
                  add chain inet faults in {{ type filter hook input priority 0; }}
                  add rule inet faults in iifname eth0 {matching} counter drop'"
        ));
    }

    pub fn has_dropped_packets(&self) -> bool {
        !self
            .shell("nft list table inet faults")
            .contains("packets 0 ")
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Network {
    /// Each has `eth0`, at [`address`].
    pub hosts: Vec<Host>,
    pub switch: Host,
}

/// From the range that is set aside for documentation.
pub fn address(host: usize) -> String {
    format!("192.0.2.{}", host + 1)
}

impl Network {
    pub fn new(hosts: usize) -> Network {
        let switch = Host::new();
        switch.shell("ip link add name switch up type bridge mcast_snooping 0");
        let plug_in = |number: usize| {
            let host = Host::new();
            switch.shell(&format!(
                "ip link add name port{number} up master switch type veth peer name eth0 netns {}",
                host.id()
            ));
            host.shell(&format!(
                "ip address add {}/24 dev eth0; ip link set lo up; ip link set eth0 up
                 echo 0 >/proc/sys/net/ipv4/icmp_ratemask",
                address(number)
            ));
            eventually("a link", || {
                host.shell("ip link show eth0")
                    .contains("state UP")
                    .then_some(())
            });
            host
        };
        Network {
            hosts: (0..hosts).map(plug_in).collect(),
            switch,
        }
    }

    /// Sends a fifth of each host's packets along a slow path, where others overtake them, and a
    /// copy of a tenth.
    pub fn add_detours(&self) {
        for n in 0..self.hosts.len() {
            self.switch.shell(&format!(
                "ip link add name slow{n} up type veth peer name back{n}
                 ip link set back{n} up master switch
                 bridge link set dev back{n} learning off
                 tc qdisc add dev slow{n} root tbf rate 300kbit burst 1600 latency 300ms
                 nft 'add table netdev detour{n}
                      add chain netdev detour{n} in {{ type filter hook ingress device port{n} priority 0; }}
                      add rule netdev detour{n} in ip protocol udp numgen random mod 10 == 0 dup to slow{n}
                      add rule netdev detour{n} in ip protocol udp numgen random mod 5 == 0 fwd to slow{n}'"
            ));
        }
    }
}
