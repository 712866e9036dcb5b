//! `ibnd scan --slurm`, and what Slurm's own controller makes of it.

use std::collections::BTreeSet;
use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ibnetdisc_sim::{Topology, clusters, shapes};

use crate::rig::Saved;
use crate::support::{preload, run, text};

/// The lines of the topology, without its comments.
fn lines(topology: &Topology) -> Vec<String> {
    let outcome = Saved::new(topology).ibnd("scan --slurm");
    assert_eq!(outcome.status, 0, "{outcome:?}");
    outcome.out.lines().skip(1).map(|line| line.split("  #").next().unwrap().to_owned()).collect()
}

#[test]
fn switches_over_the_same_servers_or_switches_are_one() {
    let mut rails = clusters::rails(2, 4, 8, 4, 1).with_aggregation_nodes();
    let expected = [
        "SwitchName=leaf00-0 Nodes=gpu[0000-0003]",
        "SwitchName=leaf01-0 Nodes=gpu[0004-0007]",
        "SwitchName=spine00 Switches=leaf00-0,leaf01-0",
    ];
    assert_eq!(lines(&rails), expected);
    rails.swap((1, 1), (41, 1));
    rails.pull((10, 1));
    assert_eq!(lines(&rails), expected, "a wrong cable joins no two units, and a missing one splits none");
}

#[test]
fn ranges_keep_each_name_as_it_is() {
    let names = ["n9", "n10", "n11", "n011", "n012", "n099", "n100", "n", "a-1-b", "b7", "c12345678901234567890"];
    let mut topology = shapes::fat_tree(names.len() + 2, 32);
    for (node, name) in topology.nodes.iter_mut().zip(names.into_iter().chain(["x,y[1-9]", "MT4123"])) {
        node.description = format!("{name} HCA-1").into();
    }
    let outcome = Saved::new(&topology).ibnd("scan --slurm");
    assert!(outcome.out.contains(" Nodes=a-1-b,b7,c12345678901234567890,n,n[9-11,011-012,099-100]\n"), "{outcome:?}");
    assert!(outcome.err.contains("left out 2 adapters"), "{outcome:?}");

    topology.nodes.iter_mut().for_each(|node| node.description = "MT4123".into());
    let saved = Saved::new(&topology);
    assert_eq!(saved.ibnd("scan --slurm").status, 2);
    saved.write("names", format!("{:#x} \"login1 HCA-1\"\n", topology.nodes[0].guid));
    assert!(saved.ibnd("scan --slurm --node-name-map names").out.contains(" Nodes=login1\n"));
}

/// A `slurmctld` with a configuration of its own, on loopback. It is stopped when dropped.
struct Controller {
    child: Child,
    folder: Saved,
    /// The port on which it looks for the servers, held so that it reaches no other program.
    _servers: TcpListener,
}

impl Controller {
    fn start(topology: &Topology, servers: &BTreeSet<String>) -> Self {
        let folder = Saved::new(topology);
        folder.write("topology.conf", folder.ibnd("scan --slurm").out);
        let listen = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let held = listen();
        let (port, server_port) = (listen().local_addr().unwrap().port(), held.local_addr().unwrap().port());
        let (here, user) = (folder.path(""), text(&run(Command::new("id").arg("-un")).stdout));
        let (here, user) = (here.display(), user.trim());
        let mut config = format!(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={port}\nSlurmdPort={server_port}\n\
             CommunicationParameters=NoCtldInAddrAny\nAuthType=auth/none\nCredType=cred/none\nSlurmUser={user}\n\
             StateSaveLocation={here}\nSlurmctldPidFile={here}/pid\nSlurmctldLogFile={here}/log\nMailProg=/bin/true\n\
             TopologyPlugin=topology/tree\nPartitionName=all Nodes=ALL\n"
        );
        config.extend(servers.iter().map(|server| format!("NodeName={server} NodeAddr=127.0.0.1\n")));
        folder.write("slurm.conf", config);

        // It listens on the address of the host's name, so that name is made `localhost`.
        let mut command = folder.command("/usr/sbin/slurmctld");
        preload(&mut command, "libnss_wrapper.so".as_ref()).env("NSS_WRAPPER_HOSTNAME", "localhost");
        command.arg("-D").env("SLURM_CONF", folder.path("slurm.conf")).stdout(Stdio::null()).stderr(Stdio::null());
        let child = command.spawn().expect("slurmctld is installed; run `make deps`");
        let mut controller = Self { child, folder, _servers: held };
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            assert!(controller.child.try_wait().unwrap().is_none(), "slurmctld stopped:\n{}", controller.log());
            std::thread::sleep(Duration::from_millis(20));
        }
        let everywhere = format!(" 00000000:{port:04X} ");
        assert!(!fs::read_to_string("/proc/net/tcp").unwrap().contains(&everywhere), "it listens beyond loopback");
        controller
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path("log")).unwrap_or_default()
    }

    fn show(&self, what: &[&str]) -> String {
        let mut scontrol = self.folder.command("scontrol");
        text(&run(scontrol.env("SLURM_CONF", self.folder.path("slurm.conf")).arg("show").args(what)).stdout)
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn slurmctld_accepts_it_and_shows_every_server_once() {
    let mut odd = shapes::fat_tree(32, 8).with_spare_ports(1);
    let (spine, storage) = (odd.named("spine0"), odd.add_host("storage1 HCA-1"));
    odd.cable(spine, storage);
    odd.nodes[32..36].iter_mut().for_each(|leaf| leaf.description = "SwitchIB Mellanox Technologies".into());
    odd.nodes[36].description = "a=b #c,[1-2]\nInclude /".into();
    for (topology, leaves, top_level) in [
        (shapes::fat_tree(128, 8), 32, 2),
        (clusters::rails(4, 8, 8, 4, 2).with_aggregation_nodes(), 4, 1),
        (clusters::directors(2, 8, 4, 4), 8, 1),
        (shapes::torus(3, 2), 27, 1),
        (odd, 9, 1),
    ] {
        let fabric = topology.scan();
        let servers: BTreeSet<_> = fabric.nodes().filter_map(|node| node.server_name().map(str::to_owned)).collect();
        let controller = Controller::start(&topology, &servers);
        let shown = controller.show(&["topology"]);
        let servers_at = |level: u8| {
            let lines = shown.lines().filter(move |line| line.contains(&format!(" Level={level} ")));
            let ranges = lines.map(|line| line.split(' ').find_map(|word| word.strip_prefix("Nodes=")).unwrap());
            ranges.collect::<Vec<_>>()
        };
        let expand = |ranges: &str| {
            let mut names: Vec<_> = controller.show(&["hostnames", ranges]).lines().map(str::to_owned).collect();
            names.sort();
            names
        };
        assert_eq!(servers_at(0).len(), leaves, "{shown}");
        assert!(expand(&servers_at(0).join(",")).iter().eq(&servers), "{shown}");
        assert!(servers_at(top_level).into_iter().any(|top| expand(top).iter().eq(&servers)), "{shown}");
        let log = controller.log().to_lowercase();
        assert!(
            !log.lines().any(|line| line.contains("switch") && (line.contains("error") || line.contains("warn"))),
            "{log}"
        );
    }
}

#[test]
fn slurmctld_only_logs_a_server_that_it_does_not_manage() {
    let controller = Controller::start(&shapes::fat_tree(8, 4), &(1..8).map(|it| format!("node{it:05}")).collect());
    assert!(controller.show(&["topology"]).contains("node[00002-00003]"));
    assert!(controller.log().contains("node00000"), "{}", controller.log());
}
