//! A sound fabric of HDR links as each tool prints it.

use ibnetdisc::{Fabric, Node, Port};

pub type Writer = fn(&Fabric) -> String;

pub const ALL: [(&str, Writer); 4] =
    [("topology text", topology), ("port list", port_list), ("link report", link_report), ("link list", link_list)];

fn by_kind<'a>(node: Node<'_>, switch: &'a str, adapter: &'a str) -> &'a str {
    if node.is_switch() { switch } else { adapter }
}

fn topology(fabric: &Fabric) -> String {
    let id = |node: Node<'_>| format!("\"{}-{:016x}\"", by_kind(node, "S", "H"), node.guid());
    let number = |port: Port<'_>| match port.node().is_switch() {
        true => format!("[{}]", port.number()),
        false => format!("[{}]({:x}) ", port.number(), port.guid()),
    };
    let mut text = String::new();
    for node in fabric.nodes() {
        let (guid, keyword) = (node.guid(), by_kind(node, "Switch", "Ca"));
        text +=
            &format!("\nvendid=0x2c9\ndevid=0x101b\nsysimgguid={guid:#x}\n{}guid={guid:#x}\n", keyword.to_lowercase());
        text += &format!("{keyword}\t{} {}\t\t# \"{}\"", node.port_count(), id(node), node.description());
        text += &node.port(0).map_or("\n".into(), |port| format!(" enhanced port 0 lid {} lmc 0\n", port.lid()));
        for (near, far) in node.cables() {
            let own = if node.is_switch() { String::new() } else { format!("lid {} lmc 0 ", near.lid()) };
            text += &format!("{}\t{}{}\t\t# {own}", number(near), id(far.node()), number(far));
            text += &format!("\"{}\" lid {} 4xHDR\n", far.node().description(), far.lid());
        }
    }
    text
}

fn port_list(fabric: &Fabric) -> String {
    let end = |port: Port<'_>| {
        format!("{} {:5} {:2} {:#018x}", by_kind(port.node(), "SW", "CA"), port.lid(), port.number(), port.guid())
    };
    let line = |(near, far): (Port<'_>, Port<'_>)| {
        let names = format!("( '{}' - '{}' )", near.node().description(), far.node().description());
        format!("{} 4x HDR - {} {names}\n", end(near), end(far))
    };
    fabric.nodes().flat_map(Node::cables).map(line).collect()
}

fn link_report(fabric: &Fabric) -> String {
    let address = |port: Port<'_>| format!("{:6} {:4}[  ]", port.lid(), port.number());
    let mut text = String::new();
    for node in fabric.nodes() {
        text +=
            &format!("{} {}:\n", by_kind(node, &format!("Switch: {:#018x}", node.guid()), "CA:"), node.description());
        for (near, far) in node.cables() {
            text += &format!("      {}{}", by_kind(node, "", &format!("{:#018x} ", near.guid())), address(near));
            text += " ==( 4X        53.125 Gbps Active/  LinkUp)==>  ";
            text += &format!("{} \"{}\" ( )\n", address(far), far.node().description());
        }
    }
    text
}

fn link_list(fabric: &Fabric) -> String {
    let end = |port: Port<'_>| {
        let node = port.node();
        format!(
            "{{ {} Ports:{:02X} SystemGUID:{guid:016x} NodeGUID:{guid:016x} PortGUID:{:016x} VenID:0002C9 DevID:101B \
             Rev:000000A1 {{{}}} LID:{:04X} PN:{:02X} }}",
            by_kind(node, "SW", "CA"),
            node.port_count(),
            port.guid(),
            node.description(),
            port.lid(),
            port.number(),
            guid = node.guid(),
        )
    };
    let cables = fabric.nodes().flat_map(Node::cables);
    cables.map(|(near, far)| format!("{} {} PHY=4x LOG=ACT SPD=50\n", end(near), end(far))).collect()
}
