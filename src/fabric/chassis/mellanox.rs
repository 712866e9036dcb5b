//! Mellanox IS4 directors, whose chips state their place in their descriptions.

use super::{MODEL_LEN, MOST_LINES, MOST_SPINES, Maker, Placement, Role};
use crate::fabric::Node;
use crate::mad::atoi;

pub(super) fn is_director_chip(node: Node<'_>) -> bool {
    const INFINISCALE_IV: u16 = 0xBD36;
    node.is_switch() && Maker::of_node(node) == Some(Maker::Mellanox) && node.device_id() == Some(INFINISCALE_IV)
}

/// Reads `MF0;NAME:TYPE/SLOT/Un`, where `SLOT` may have `:BOARD` after it.
pub(super) fn place(description: &[u8], placement: &mut Placement) {
    let Some((model, slot, chip)) = split(description) else { return };
    let seat = match slot {
        [b'L', number @ ..] => Some((Role::Line, atoi(number), MOST_LINES)),
        [b'S', number @ ..] => Some((Role::Spine, atoi(number), MOST_SPINES)),
        _ => None,
    };
    if let Some((role, number, most)) = seat {
        let Some(slot) = u8::try_from(number).ok().filter(|slot| (1..=most).contains(slot)) else { return };
        (placement.is_found, placement.role, placement.slot) = (true, Some(role), slot);
        let len = model.len().min(MODEL_LEN - 1);
        placement.model_name[..len].copy_from_slice(&model[..len]);
    }
    placement.chip = atoi(chip) as u8;
}

fn split(description: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (_name, rest) = cut(description.strip_prefix(b"MF0;")?, b':')?;
    let (model, rest) = cut(rest, b'/')?;
    let (slot, rest) = cut(rest, b'/')?;
    Some((model, slot, rest.strip_prefix(b"U")?))
}

fn cut(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

pub(super) fn panel_number(placement: &Placement, port: u8) -> Option<u8> {
    (placement.role == Some(Role::Line) && (1..=18).contains(&port)).then_some(port)
}
