//! Writes a topology for ibsim.

use std::fmt::Write;

use ibnetdisc::NodeKind;

use crate::{SimNode, Topology};

impl Topology {
    /// The text of an ibsim topology file. Node `n` is called `Nn` there, for `do` lines to name.
    pub fn to_ibsim(&self) -> String {
        let mut text = String::new();
        for (position, node) in self.nodes.iter().enumerate() {
            write_node(&mut text, position, node).expect("a string takes any text");
        }
        text
    }
}

fn write_node(text: &mut String, position: usize, node: &SimNode) -> std::fmt::Result {
    let SimNode { vendor, device, system_guid, guid, lmc, .. } = node;
    let (guid_name, keyword) = match node.kind {
        NodeKind::Switch => ("switchguid", "Switch"),
        NodeKind::Router => ("rtguid", "Rt"),
        _ => ("caguid", "Ca"),
    };
    writeln!(text, "vendid={vendor:#x}\ndevid={device:#x}\nsysimgguid={system_guid:#x}\n{guid_name}={guid:#x}")?;
    write!(
        text,
        "{keyword} {} \"N{position}\" # \"{}\"",
        node.port_count(),
        String::from_utf8_lossy(&node.description)
    )?;
    if node.is_switch() {
        write!(text, " enhanced port 0 lid {} lmc {lmc}", node.ports[0].lid)?;
    }
    for (number, (far_node, far_port)) in node.cables() {
        let port = &node.ports[usize::from(number)];
        write!(text, "\n[{number}] \"N{far_node}\"[{far_port}] #")?;
        if !node.is_switch() {
            write!(text, " lid {} lmc {lmc}", port.lid)?;
        }
        write!(text, " \"N{far_node}\" lid 0 {}x{}", port.width, port.speed.name())?;
    }
    writeln!(text, "\n")
}
