//! Text as people save it.

use std::io::BufReader;

use ibnetdisc::format::read_fabric;
use ibnetdisc::{Completeness, NodeKind, ProblemKind, Speed};

use super::{LEAF, LINK_LINES, LINK_LIST, LINK_REPORT, PORT_LIST, SAMPLES, TOPOLOGY, facts, read};

const NOISE: &str = "\
=~=~=~=~= PuTTY log 2026.06.15 12:06:05 =~=~=~=~=
Switch 36 was replaced, CA 2 too
[root@head ~]# ibnetdiscover &
[1] 4711
[12:06 root@head]$ wait
ibwarn: [4711] mad_rpc: _do_madrpc failed; dport (DR path slid 0; dlid 0; 0,1)
DR path slid 0; dlid 0; 0,1 -> new Switch {0002c90200000030} portnum 0 lid 0-0 \"\"
[1]+  Done
";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for clean in SAMPLES {
        let expected = facts(&read(clean));
        assert_eq!((read(clean).cables().count(), read(clean).completeness()), (3, Completeness::Complete));
        let squeezed = clean.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
        for saved in [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r\r\n"),
            clean.replace('\n', "  \n\n \t\n   "),
            clean.replace('\t', ""),
            squeezed.collect(),
            clean.replace([' ', '\t'], "\u{a0}"),
            clean.trim_end().to_owned(),
            format!("{NOISE}{}", clean.replace('\n', &format!("\n{NOISE}"))),
            clean.repeat(2),
        ] {
            assert_eq!(facts(&read(&saved)), expected, "{saved}");
        }
        for saved in [clean.to_uppercase(), clean.to_lowercase()] {
            assert_eq!(facts(&read(&saved)).to_lowercase(), expected.to_lowercase(), "{saved}");
        }
        for capacity in [1, 3, 64, 333] {
            assert_eq!(facts(&read_fabric(BufReader::with_capacity(capacity, clean.as_bytes())).unwrap()), expected);
        }
    }
}

#[test]
fn a_description_is_only_text() {
    for name in [
        "a # b: \"c\" ",
        "",
        "a' - 'b",
        "a\" lid 9 1xSDR \"",
        "a\" 1 1[]==(Down/Polling)==>[] \"",
        "a} LID:0009 PN:09 }",
    ] {
        for clean in SAMPLES {
            let fabric = read(&clean.replace("node1 mlx5_0", name));
            let host = fabric.node_by_guid(LEAF).unwrap().port(1).unwrap().peer().unwrap();
            assert_eq!((host.node().description().text().as_ref(), host.lid()), (name, 1), "{clean}");
            assert_eq!((host.link().unwrap().to_string().as_str(), fabric.problems()), ("4xHDR", &[][..]), "{clean}");
        }
    }
}

#[test]
fn a_lid_that_is_no_address_is_no_duplicate() {
    for (lid, known) in [("0", Some(0)), ("65535", Some(65535)), ("", None)] {
        for (clean, spelling) in
            [(TOPOLOGY, "lid @ "), (PORT_LIST, " @  1 0x"), (LINK_REPORT, " @    1["), (LINK_LINES, " @    1[")]
        {
            let spelled = |lid| spelling.replace('@', lid);
            let fabric = read(&clean.replace(&spelled("1"), &spelled(lid)).replace(&spelled("2"), &spelled(lid)));
            let lids: Vec<_> =
                fabric.ports().filter(|port| port.node().is_host()).map(|port| port.known_lid()).collect();
            assert_eq!((lids, fabric.problems(), fabric.cables().count()), (vec![known; 2], &[][..], 3), "{clean}");
        }
    }
}

#[test]
fn every_width_and_speed_is_read() {
    let signalling = ["2.5", "5.0", "10.0", "10.0 Gbps (FDR10)", "14.0625", "25.78125", "53.125", "106.25", "212.5"];
    let data = ["2.5", "5", "10", "FDR10", "14", "25", "50", "100", "200"];
    for ((speed, signalling), data) in Speed::ALL.into_iter().zip(signalling).zip(data) {
        for width in [1, 2, 4, 8, 12] {
            for clean in SAMPLES {
                let text = clean.replace("HDR", speed.name()).replace("53.125", signalling);
                let text = text.replace("SPD=50", &format!("SPD={data}"));
                let fabric = read(&text.replace("4x", &format!("{width}x")).replace("4X", &format!("{width}X")));
                assert!(
                    fabric.cables().all(|(near, _)| (near.width(), near.speed()) == (Some(width), Some(speed))),
                    "{text}"
                );
            }
        }
    }
    for text in [TOPOLOGY.replace("HDR", "???"), PORT_LIST.replace("HDR", "???"), LINK_LIST.replace(" SPD=50", "")] {
        assert!(read(&text).cables().all(|(near, _)| (near.width(), near.speed()) == (Some(4), None)), "{text}");
    }
}

#[test]
fn topology_text_is_complete_without_its_header_port_guids_or_remarks() {
    let records = TOPOLOGY.lines().filter(|line| line.starts_with(['S', 'C', '[']));
    let bare = records.map(|line| line.split('#').next().unwrap().to_owned() + "\n").collect::<String>();
    let fabric = read(&bare.replace("(2c90300000011)", "").replace("(2c90300000021)", ""));
    assert_eq!(
        (fabric.completeness(), fabric.cables().count(), fabric.known_start()),
        (Completeness::Complete, 3, None)
    );
    assert!(fabric.nodes().all(|node| (node.device_id(), node.vendor_id(), node.system_guid()) == (None, None, None)));
    assert!(fabric.ports().all(|port| (port.known_guid(), port.known_lid(), port.link()) == (None, None, None)));
    assert_eq!((read(TOPOLOGY).start().description().bytes(), read(TOPOLOGY).start_port()), (&b"node1 mlx5_0"[..], 1));
}

#[test]
fn a_file_that_was_cut_anywhere_never_passes_for_another_whole_fabric() {
    for clean in SAMPLES {
        let whole = read(clean);
        let mut partial = 0;
        for len in 0..clean.len() {
            let Ok(fabric) = read_fabric(&clean.as_bytes()[..len]) else { continue };
            for (near, far) in fabric.cables() {
                let real = whole.node_by_guid(near.node().guid()).unwrap().port(near.number()).unwrap().peer().unwrap();
                assert_eq!((real.node().guid(), real.number()), (far.node().guid(), far.number()));
            }
            partial += usize::from(fabric.completeness() == Completeness::Partial);
            // Only the scanning host, which comes last, can be lost before any line has named it.
            let may_be_whole = fabric.cables().count() != 1;
            assert!(fabric.completeness() == Completeness::Partial || may_be_whole, "{}", &clean[..len]);
        }
        assert_ne!(partial, 0, "{clean}");
    }
}

#[test]
fn what_a_cut_file_says_of_a_peer_is_kept() {
    let fabric = read(&TOPOLOGY[..TOPOLOGY.rfind("vendid").unwrap()]);
    let [problem] = fabric.problems() else { panic!("{:?}", fabric.problems()) };
    let host = fabric.node(problem.place.unwrap().node);
    assert_eq!((problem.kind, host.kind(), host.device_id()), (ProblemKind::MissingRecord, NodeKind::Adapter, None));
    assert_eq!((host.description().text().as_ref(), host.port(1).unwrap().lid()), ("node1 mlx5_0", 1));
}

#[test]
fn a_link_list_may_name_each_cable_once() {
    let once: String = LINK_LIST.split_inclusive('\n').filter(|line| line[..200].contains("{leaf1}")).collect();
    assert_eq!(read(&once).completeness(), Completeness::Partial, "this is OpenSM's, with lines missing");
    let once = once.replace("0000 Rev", " Rev");
    assert_eq!((once.lines().count(), facts(&read(&once))), (3, facts(&read(LINK_LIST))));
}

#[test]
fn the_planes_of_an_adapter_are_one_node_and_no_switch() {
    let line = |(near, near_port), (far, far_port)| {
        format!(
            "{near:#x} \"a\" {near} {near_port}[ ] ==( 4X 212.5 Gbps Active/ LinkUp)==> {far:#x} {far} {far_port}[ ] \"a\" ( )\n"
        )
    };
    let planes = (1..=4).flat_map(|plane| [line((1, plane), (10 + plane, 144)), line((10 + plane, 144), (1, plane))]);
    let fabric = read(&planes.collect::<String>());
    assert_eq!((fabric.nodes().len(), fabric.switches().count(), fabric.problems()), (5, 4, &[][..]));
}
