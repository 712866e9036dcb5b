//! The `.topo` format of ibutils: a line for each system, and under it a line for each of its cables.

use super::port::{Part, PortName, after_word};
use super::{Plan, PlanFault};

/// The systems of several chips that ibutils defines, but whose ports are named as one chip's are.
const SEVERAL_CHIPS: [&str; 5] = ["Gnu", "SUNDCS72QDR", "NM2-72P", "SUNBQNEM48", "SUN-QNEM"];

/// `->`, or with a rate `-4x->` or `-4x-10G->`.
fn is_arrow(word: &str) -> bool {
    word.starts_with('-') && word.ends_with("->")
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().take_while(|word| !word.starts_with('#')).collect()
}

pub fn is_topo(text: &str) -> bool {
    let is_cable =
        |line: &str| matches!(words(line)[..], [_, arrow, _, _, port] if is_arrow(arrow) && !port.contains([',', ';']));
    text.lines().take(1000).any(is_cable)
}

pub fn read(text: &str, plan: &mut Plan) -> Result<(), PlanFault> {
    let mut system = None;
    let mut has_begun = false;
    for (number, line) in (1..).zip(text.lines()) {
        let outcome = match words(line)[..] {
            [] => Ok(()),
            [port, arrow, far_model, far_name, far_port] if is_arrow(arrow) => {
                has_begun = true;
                let system = system.ok_or_else(|| "a cable stands before any line that names a system".to_owned());
                system.and_then(|(model, name)| {
                    plan.add_cable([end(model, name, port)?, end(far_model, far_name, far_port)?])
                })
            }
            _ if line.contains("->") && (has_begun || system.is_some()) => Err(EXPECTED.into()),
            [model, name, ref options @ ..]
                if options.first().is_none_or(|word| after_word(word, "CFG:").is_some()) && !is_port(model) =>
            {
                system = Some((model, name));
                Ok(())
            }
            [first, ..] if has_begun || is_port(first) => Err(EXPECTED.into()),
            // A title.
            _ => Ok(()),
        };
        outcome.map_err(|reason| PlanFault::Line { number, reason })?;
    }
    Ok(())
}

const EXPECTED: &str = "expected a system, as in \"MTS3600 leaf1\", or a cable, as in \"P1 -> MT25408 node1 P1\"";

fn is_port(word: &str) -> bool {
    PortName::parse(word).is_some_and(|port| port.number.is_some())
}

fn end<'a>(model: &str, name: &'a str, port: &str) -> Result<(&'a str, PortName), String> {
    let has_one_chip = !SEVERAL_CHIPS.iter().any(|other| other.eq_ignore_ascii_case(model));
    let is_chips_own =
        |port: &PortName| port.number.is_some() && !matches!(port.part, Part::Chip { board: Some(_), .. });
    let refusal = || {
        format!(
            "port {port} of \"{name}\" needs the .ibnl definition of the type {model}; give this system's cables as CSV"
        )
    };
    Ok((name, PortName::parse(port).filter(|port| has_one_chip && is_chips_own(port)).ok_or_else(refusal)?))
}
