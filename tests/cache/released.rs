//! A file of each format, as it was first written. Never regenerate them: users keep such files for years.
//!
//! Both are scans of `files/fabric.net` on ibsim: one by rdma-core 44 without the `do` lines, and one by us with them.

use ibnetdisc::{Attribute, Completeness, Fabric, ProblemKind};

use crate::load;

const STOCKS: &[u8] = include_bytes!("files/version-1.cache");
pub const OURS: &[u8] = include_bytes!("files/trailer-1.cache");

fn cables(fabric: &Fabric) -> Vec<String> {
    let mut cables: Vec<_> = fabric
        .switches()
        .flat_map(|switch| switch.cables())
        .map(|(near, far)| {
            let (link, lids) = (near.link().unwrap(), far.lids());
            format!(
                "{}:{} {link} {}:{} {lids:?}",
                near.node().description(),
                near.number(),
                far.node().description(),
                far.number()
            )
        })
        .collect();
    cables.sort();
    cables
}

#[test]
fn stocks_version_1_opens_whole() {
    let fabric = load(STOCKS).unwrap();
    let expected = [
        "edge:1 4xEDR home:1 1..2",
        "edge:2 4xQDR storage:1 4..8",
        "edge:3 4xEDR gateway:1 9..10",
        "edge:4 4xEDR quiet:1 10..11",
    ];
    assert_eq!(cables(&fabric), expected);
    assert_eq!((fabric.start().guid(), fabric.longest_route()), (0x1000, 2));
    assert_eq!((fabric.completeness(), fabric.problems()), (Completeness::Unknown, &[][..]));
}

#[test]
fn trailer_1_opens_whole() {
    let fabric = load(OURS).unwrap();
    let expected = [
        "edge:1 4xEDR home:1 1..2",
        "edge:2 4xFDR10 storage:1 4..8",
        "edge:3 4xEDR gateway:1 9..10",
        "edge:4 4xEDR quiet:1 0..0",
    ];
    assert_eq!(cables(&fabric), expected);
    assert_eq!((fabric.start().guid(), fabric.start_port(), fabric.completeness()), (0x1000, 1, Completeness::Partial));

    // The gateway's port has the key of the switch's port 1, which therefore lives in the trailer.
    assert_eq!(fabric.ports().filter(|port| (port.guid(), port.number()) == (0x4001, 1)).count(), 2);
    let [silence, clash] = fabric.problems() else { panic!("{:?}", fabric.problems()) };
    assert_eq!((silence.kind, silence.attribute), (ProblemKind::NoAnswer, Some(Attribute::PORT_INFO)));
    assert_eq!(
        silence.to_string(),
        "no answer to PortInfo at node 0x0000000000005000 port 1 (DR path slid 0; dlid 0; 0,1,4)"
    );
    assert_eq!((clash.kind, clash.subject), (ProblemKind::DuplicatePortGuid, 0x4001));
}
