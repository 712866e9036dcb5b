//! The fabrics that are timed, and the goals.

pub const SIZES: [&str; 3] = ["small", "medium", "large"];

/// Each shape at about 130, 4,500 and 45,000 nodes. The goals were set for the first.
pub const SHAPES: [(&str, [&str; 3]); 6] = [
    ("fat-tree", ["fat-tree:120:40,random-guids", "fat-tree:4000:40,random-guids", "fat-tree:40960:64,random-guids"]),
    ("lmc-2", ["fat-tree:120:24,lmc=2", "fat-tree:3888:36,lmc=2", "fat-tree:40960:64,lmc=2"]),
    ("dragonfly", ["dragonfly:9:4:3", "dragonfly:33:16:8", "dragonfly:83:32:16"]),
    ("torus", ["torus:3:4,random-guids", "torus:8:8,random-guids", "torus:16:10,random-guids"]),
    ("chains", ["chains:2:16:3", "chains:8:30:18", "chains:40:30:36"]),
    ("trunks", ["trunks:10:2:8:12", "trunks:250:3:8:17", "trunks:2000:3:8:22"]),
];

/// Faults on the medium fat tree: a name, the simulator's setting, and the goal.
pub const FAULTS: [(&str, (&str, &str), f64); 3] = [
    ("slow-agents", ("SIM_AGENT_US", "200"), 4.0),
    ("silent-hosts", ("SIM_MUTE_HOSTS", "40"), 15.0),
    ("1%-loss", ("SIM_LOSS", "0.01"), 50.0),
];

/// The fabrics that suffer random ailments, and how many mixes are tried.
pub const STRAINED: [&str; 3] = ["fat-tree:600:40", "fat-tree:500:16", "fat-tree:2000:40"];
pub const STRAINS: u64 = 200;

/// Stock's figure over ours, at each size.
pub fn goals(figure: &str) -> Option<[f64; 3]> {
    Some(match figure {
        "scan" => [2.0, 2.7, 4.0],
        "scan-memory" => [1.0 / 1.5; 3],
        "packets" => [1.0 / 1.01; 3],
        "load" => [3.0, 7.0, 60.0],
        "save" => [2.0, 4.0, 6.0],
        "find-node-guid" | "find-port-guid" => [0.7, 5.0, 50.0],
        "find-lid" => [0.9, 2.0, 3.0],
        "destroy" => [0.9, 2.0, 2.0],
        "iterate-nodes" | "iterate-ports" => [0.8, 0.9, 0.9],
        "load-memory" => [0.7, 0.9, 0.9],
        _ => return None,
    })
}
