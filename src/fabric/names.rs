//! What a node's description says of it.

use super::Node;
use crate::mad::NodeKind;

/// A box's name, and a chip's place in it.
struct SwitchName<'a> {
    name: &'a str,
    board: Option<&'a str>,
    chip: Option<u8>,
}

impl<'a> SwitchName<'a> {
    /// Reads `MF0;NAME:MODEL/BOARD/Un` or `NAME/BOARD/Un`. A switch without boards leaves that part out.
    fn mellanox(description: &'a str) -> Option<Self> {
        let (mut rest, mut board, mut chip) = (description, None, None);
        if let Some((before, last)) = rest.rsplit_once('/') {
            chip = number_after(&['U'], last).and_then(|number| number.try_into().ok());
            rest = if chip.is_some() { before } else { rest };
        }
        if let Some((before, last)) = rest.rsplit_once('/').filter(|_| chip.is_some()) {
            // The board's model may follow its slot.
            let slot = last.split_once(':').map_or(last, |(slot, _)| slot);
            board = number_after(&['L', 'S'], slot).map(|_| slot);
            rest = if board.is_some() { before } else { rest };
        }
        let name = match rest.strip_prefix("MF0;") {
            Some(rest) => rest.split_once(':').map_or(rest, |(name, _model)| name),
            None => chip.map(|_| rest)?,
        };
        (!name.is_empty()).then_some(Self { name, board, chip })
    }

    /// Reads `QLogic 12800-180 GUID=0x00066a00e8001310 S201B`, where a last letter tells the chips of a board apart.
    fn qlogic(description: &'a str) -> Option<Self> {
        let (name, seat) = description.rsplit_once(' ').filter(|(name, _)| name.contains(" GUID=0x"))?;
        let board = seat.strip_suffix(['A', 'B']).unwrap_or(seat);
        number_after(&['L', 'S'], board)?;
        Some(Self { name, board: Some(board), chip: Some(if seat.ends_with('B') { 2 } else { 1 }) })
    }
}

/// The number in a part such as `L16`, which begins with one of `letters`.
fn number_after(letters: &[char], part: &str) -> Option<u16> {
    part.strip_prefix(letters).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
}

/// Whether an adapter's description begins with a word that many servers have, such as `MT4123` or `localhost`.
fn names_no_server(word: &str) -> bool {
    let is_part_number = word.strip_prefix("MT").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let host = word.split_once('.').map_or(word, |(host, _domain)| host);
    is_part_number || host.eq_ignore_ascii_case("localhost")
}

impl<'a> Node<'a> {
    /// Whether it is a SHARP aggregation node: an adapter inside a switch chip.
    pub fn is_aggregation_node(self) -> bool {
        const MELLANOX_AGGREGATION_NODE: (Option<u32>, Option<u16>) = (Some(0x2C9), Some(0xCF09));
        self.kind() == NodeKind::Adapter
            && ((self.vendor_id(), self.device_id()) == MELLANOX_AGGREGATION_NODE
                || self.description().bytes().trim_ascii_end().ends_with(b"Aggregation Node"))
    }

    /// Whether it is an adapter, other than an aggregation node.
    pub fn is_host(self) -> bool {
        self.kind() == NodeKind::Adapter && !self.is_aggregation_node()
    }

    /// The server that a host's description names: `node1` in `node1 mlx5_0`.
    ///
    /// The factory's descriptions and `localhost` name none.
    pub fn server_name(self) -> Option<&'a str> {
        Some(self.host_words()?.0)
    }

    /// A host adapter's name within its [server](Self::server_name): `mlx5_0` in `node1 mlx5_0`.
    pub fn adapter_name(self) -> Option<&'a str> {
        Some(self.host_words()?.1).filter(|name| !name.is_empty())
    }

    /// A switch's own name: `leaf1` in `MF0;leaf1:MQM8700/U1` or in `leaf1/U2`. Other descriptions give none.
    pub fn switch_name(self) -> Option<&'a str> {
        Some(self.switch_words()?.name)
    }

    /// The board of a director that a switch chip is on: `L16` in `MF0;core:MCS8500/L16/U2`.
    pub fn board(self) -> Option<&'a str> {
        self.switch_words()?.board
    }

    /// A switch chip's number on its board or in its box: 2 in `MF0;core:MCS8500/L16/U2`.
    pub fn chip(self) -> Option<u8> {
        self.switch_words()?.chip
    }

    /// The description without blanks around it. One that is not UTF-8 names nothing.
    fn words(self) -> Option<&'a str> {
        std::str::from_utf8(self.description().bytes()).ok().map(str::trim).filter(|text| !text.is_empty())
    }

    fn host_words(self) -> Option<(&'a str, &'a str)> {
        let text = self.words().filter(|_| self.is_host())?;
        let (server, adapter) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_from_factory = text.ends_with("Mellanox Technologies");
        (!is_from_factory && !names_no_server(server)).then_some((server, adapter.trim_start()))
    }

    fn switch_words(self) -> Option<SwitchName<'a>> {
        let text = self.words().filter(|_| self.is_switch())?;
        SwitchName::mellanox(text).or_else(|| SwitchName::qlogic(text))
    }
}
