//! What a node's agent answers. Written apart from the library's decoders, so that each checks the other.

use ibnetdisc::{Attribute, Data, Speed};

use crate::topology::LinkState;
use crate::{SimNode, Topology};

const UNSUPPORTED_ATTRIBUTE: u16 = 0x0C;
const BAD_MODIFIER: u16 = 0x1C;

fn put(data: &mut Data, offset: usize, bytes: &[u8]) {
    data[offset..offset + bytes.len()].copy_from_slice(bytes);
}

/// The attribute's bytes, or the status that refuses it.
pub(crate) fn answer(
    topology: &Topology,
    (node, arrival): crate::End,
    attribute: Attribute,
    modifier: u32,
) -> Result<Data, u16> {
    let node = &topology.nodes[node];
    let port = match u8::try_from(modifier) {
        Ok(0) if !node.is_switch() => Ok(arrival),
        Ok(port) if port <= node.port_count() => Ok(port),
        _ => Err(BAD_MODIFIER),
    };
    let mut data = [0; 64];
    match attribute {
        Attribute::NODE_DESCRIPTION => put(&mut data, 0, &node.description[..node.description.len().min(64)]),
        Attribute::NODE_INFO => {
            put(&mut data, 0, &[1, 1, node.kind.into(), node.port_count()]);
            put(&mut data, 4, &node.system_guid.to_be_bytes());
            put(&mut data, 12, &node.guid.to_be_bytes());
            put(&mut data, 20, &node.port_guid(arrival).to_be_bytes());
            put(&mut data, 30, &node.device.to_be_bytes());
            put(&mut data, 36, &(u32::from(arrival) << 24 | node.vendor).to_be_bytes());
        }
        Attribute::SWITCH_INFO if node.is_switch() => {
            put(&mut data, 0, &0xC000_u16.to_be_bytes());
            put(&mut data, 6, &(node.table.len().saturating_sub(1) as u16).to_be_bytes());
            data[16] = 0x08;
        }
        Attribute::PORT_INFO => {
            data = port_info(node, port?, arrival);
            put(&mut data, 0, &topology.mkey.to_be_bytes());
        }
        Attribute::EXTENDED_PORT_INFO => {
            let port = &node.ports[usize::from(port?)];
            let has_fdr10 = u8::from(port.best_speed >= Speed::Fdr10);
            (data[7], data[11], data[15]) = (has_fdr10, has_fdr10, u8::from(port.speed == Speed::Fdr10));
        }
        Attribute::LINEAR_FORWARDING_TABLE if node.is_switch() => {
            data.fill(0xFF);
            put(&mut data, 0, node.table.chunks(64).nth(modifier as usize).unwrap_or_default());
        }
        _ => return Err(UNSUPPORTED_ATTRIBUTE),
    }
    Ok(data)
}

fn port_info(node: &SimNode, number: u8, arrival: u8) -> Data {
    const HAS_EXTENDED_SPEEDS: u32 = 1 << 14;
    const HAS_MASK2: u32 = 1 << 15;
    const HAS_SECOND_EXTENDED_SPEEDS: u16 = 1 << 11;
    let port = &node.ports[usize::from(number)];
    let mut data = [0; 64];
    if number == 0 || !node.is_switch() {
        put(&mut data, 8, &(0xFE80_u64 << 48).to_be_bytes());
        put(&mut data, 16, &port.lid.to_be_bytes());
        put(&mut data, 20, &(HAS_EXTENDED_SPEEDS | HAS_MASK2).to_be_bytes());
        put(&mut data, 60, &HAS_SECOND_EXTENDED_SPEEDS.to_be_bytes());
        data[34] = node.lmc;
    }
    let usual = if number == 0 || port.peer.is_some() { LinkState::Active } else { LinkState::Polling };
    let (state, physical_state) = match port.state.unwrap_or(usual) {
        LinkState::Disabled => (1, 3),
        LinkState::Polling => (1, 2),
        LinkState::Training => (1, 4),
        LinkState::Initialize => (2, 5),
        LinkState::Armed => (3, 5),
        LinkState::Active => (4, 5),
    };
    let [speed, extended, second_extended] = speed_bits(port.speed);
    let [speeds, all_extended, all_second_extended] =
        speed_bits(port.best_speed).map(|bit| (bit << 1).saturating_sub(1));
    let widths = width_bit(1) | width_bit(port.best_width);
    put(&mut data, 28, &[arrival, widths, widths, width_bit(port.width), speeds << 4 | state, physical_state << 4 | 2]);
    data[35] = speed << 4 | speeds;
    let data_vls = if port.data_vls == 0 { 0 } else { port.data_vls.next_power_of_two().ilog2() as u8 + 1 };
    (data[37], data[43]) = (data_vls << 4, data_vls << 4);
    data[56] = second_extended << 5 | all_second_extended << 3 | all_second_extended;
    put(&mut data, 62, &[extended << 4 | all_extended, all_extended]);
    data
}

fn width_bit(lanes: u8) -> u8 {
    1 << [1, 4, 8, 12, 2].iter().position(|&width| width == lanes).expect("a width that InfiniBand has")
}

/// A speed in LinkSpeedActive, LinkSpeedExtActive and LinkSpeedExtActive2.
fn speed_bits(speed: Speed) -> [u8; 3] {
    match speed {
        Speed::Sdr => [1, 0, 0],
        Speed::Ddr => [2, 0, 0],
        Speed::Qdr | Speed::Fdr10 => [4, 0, 0],
        Speed::Fdr => [4, 1, 0],
        Speed::Edr => [4, 2, 0],
        Speed::Hdr => [4, 4, 0],
        Speed::Ndr => [4, 8, 0],
        _ => [4, 8, 1],
    }
}
