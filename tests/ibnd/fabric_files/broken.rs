//! Text that must be refused.

use std::io::{self, BufReader, Read};

use ibnetdisc::format::read_fabric;

use super::{LINK_LINES, LINK_LIST, LINK_REPORT, PORT_LIST, TOPOLOGY};

fn error(text: impl Read) -> String {
    read_fabric(BufReader::new(text)).expect_err("it is refused").to_string()
}

#[test]
fn a_record_that_goes_wrong_is_refused_by_its_line() {
    for (clean, good, bad) in [
        (TOPOLOGY, "devid=0xd2f0", "devid=0xd2g0"),
        (TOPOLOGY, "devid=0xd2f0", "devid=0x1d2f0"),
        (TOPOLOGY, "Switch\t8 ", "Switch\t256 "),
        (TOPOLOGY, "8 \"S-0002c90200000040\"", "8 \"spine1\""),
        (TOPOLOGY, "8 \"S-0002c90200000040\"", "8 \"S-10002c90200000040\""),
        (TOPOLOGY, "[2]\t\"H", "[9]\t\"H"),
        (TOPOLOGY, "[2]\t\"H", "[0]\t\"H"),
        (TOPOLOGY, "[2]\t\"H", "[2x]\t\"H"),
        (TOPOLOGY, "[2]\t\"H", "[2]\t\"X"),
        (TOPOLOGY, "\"[1](2c90300000021)", "\"(2c90300000021)"),
        (TOPOLOGY, "(2c90300000021)", "(2c903000z0021)"),
        (TOPOLOGY, "\"node2 mlx5_0\" lid", "\"node2 mlx5_0 lid"),
        (TOPOLOGY, "lid 2 4x", "lid 65536 4x"),
        (TOPOLOGY, "lid 2 4x", "lid 2z 4x"),
        (TOPOLOGY, "lid 2 lmc 0", "lid 2 lmc 8"),
        (PORT_LIST, "2  1 0x", "2 256 0x"),
        (PORT_LIST, "0x0002c90300000021 4x", "0x0002c9030000002g 4x"),
        (PORT_LIST, "4x HDR - SW", "3x HDR - SW"),
        (PORT_LIST, "4x HDR - SW", "4x HDR - XY"),
        (PORT_LIST, "'leaf1' )", "'leaf1"),
        (LINK_REPORT, "2[  ] ==(", "2[  ] =("),
        (LINK_REPORT, "2[  ] ==(", "256[  ] ==("),
        (LINK_REPORT, "LinkUp)==>", "LinkUp)"),
        (LINK_LINES, "mlx5_0\"  ", "mlx5_0  "),
        (LINK_LINES, "==>  0x0002c902", "==>  0x0002z902"),
        (LINK_LIST, "PN:02", "PN:102"),
        (LINK_LIST, "NodeGUID:0002c90300000020", "NodeGUID:"),
        (LINK_LIST, " PHY=4x LOG=ACT SPD=50", ""),
    ] {
        let number = 1 + clean[..clean.find(good).expect(good)].matches('\n').count();
        let said = error(clean.replacen(good, bad, 1).as_bytes());
        assert!(said.starts_with(&format!("line {number}: ")), "{bad}: {said}");
    }
}

#[test]
fn ports_whose_heading_is_lost_go_to_no_other_node() {
    assert!(error(TOPOLOGY.replace("Switch\t8 \"S-0002c90200000030", "witch").as_bytes()).contains("no Switch"));
    assert!(error(LINK_REPORT.replace("leaf1:", "lea").as_bytes()).contains("no Switch"));
}

#[test]
fn a_link_report_that_fits_two_cablings_is_refused() {
    let switch =
        |guid| format!("Switch: {guid:#x} s:\n0 1[ ] ==( 4X 2.5 Gbps Initialize/ LinkUp)==> 0 1[ ] \"h\" ( )\n");
    let host = |guid| format!("CA: h:\n{guid:#x} 0 1[ ] ==( 4X 2.5 Gbps Initialize/ LinkUp)==> 0 1[ ] \"s\" ( )\n");
    assert_eq!(super::read(&(switch(1) + &host(2))).cables().count(), 1);
    let said = error([switch(1), host(2), switch(3), host(4)].concat().as_bytes());
    assert!(said.starts_with("line 2: ") && said.ends_with("use iblinkinfo -l"), "{said}");
}

/// Lines without end.
struct Endless<F>(F, u64, io::Cursor<String>);

impl<F: Fn(u64) -> String> Read for Endless<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.2.position() == self.2.get_ref().len() as u64 {
            self.1 += 1;
            self.2 = io::Cursor::new(self.0(self.1));
        }
        self.2.read(buffer)
    }
}

#[test]
fn input_past_the_limits_is_refused_before_its_end() {
    let lines: [fn(u64) -> String; 6] = [
        |guid| format!("Switch 255 \"S-{guid:x}\"\n"),
        |guid| format!("Ca 1 \"H-{guid:x}\"\n"),
        |guid| format!("SW 1 255 {guid:#x} 4x ??? 's'\n"),
        |guid| format!("{guid:#x} \"s\" 1 255[] ==( Down/ Polling)==> [] \"\"\n"),
        |guid| format!("Switch: {guid:#x} s:\n1 255[] ==( Down/ Polling)==> [] \"\"\n"),
        |guid| {
            let end = format!(
                "{{ SW Ports:FF SystemGUID:1 NodeGUID:{guid:x} PortGUID:1 VenID:1 DevID:1 Rev:1 {{s}} LID:1 PN:1 }}"
            );
            format!("{end} {end} PHY=4x LOG=ACT\n")
        },
    ];
    for line in lines {
        let said = error(Endless(line, 0, Default::default()));
        assert!(said.starts_with("line ") && said.contains("more than the limit"), "{said}");
    }
    assert!(error(TOPOLOGY.as_bytes().chain(io::repeat(b'x'))).contains("longer than the limit"));
}
