//! Files in stock's format whose records don't fit together.

use ibnetdisc::{CacheFault, Completeness, Fabric, ProblemKind};

use crate::load;

type Key = (u64, u8);

#[derive(Clone)]
struct File {
    /// A GUID, a port count and keys.
    nodes: Vec<(u64, u8, Vec<Key>)>,
    /// A key, the node's GUID, and a peer.
    ports: Vec<(Key, u64, Option<Key>)>,
}

impl File {
    /// Two adapters with two ports each, cabled back to back twice.
    fn sound() -> Self {
        let nodes = [10, 20].map(|guid| (guid, 2, vec![(guid + 1, 1), (guid + 2, 2)]));
        let port = |guid: u64, number: u8| {
            ((guid + u64::from(number), number), guid, Some((30 - guid + u64::from(number), number)))
        };
        Self { nodes: nodes.into(), ports: vec![port(10, 1), port(10, 2), port(20, 1), port(20, 2)] }
    }

    fn load(&self) -> Result<Fabric, CacheFault> {
        let key = |(guid, number): Key| [&guid.to_le_bytes()[..], &[number]].concat();
        let mut bytes =
            [0x8FE7_832B, 1, self.nodes.len() as u32, self.ports.len() as u32, 10, 0, 1].map(u32::to_le_bytes).concat();
        for (guid, port_count, keys) in &self.nodes {
            bytes.extend(
                [&[0; 68][..], &guid.to_le_bytes(), &[1, *port_count], &[0; 128], &[keys.len() as u8]].concat(),
            );
            bytes.extend(keys.iter().copied().flat_map(key));
        }
        for &(own, node, peer) in &self.ports {
            bytes.extend(
                [
                    &key(own)[..],
                    &[0; 68],
                    &node.to_le_bytes(),
                    &[peer.is_some().into()],
                    &key(peer.unwrap_or_default()),
                ]
                .concat(),
            );
        }
        load(&bytes)
    }
}

fn changed(change: impl FnOnce(&mut File)) -> Result<Fabric, CacheFault> {
    let mut file = File::sound();
    change(&mut file);
    file.load()
}

/// The numbers of ports and cables, and the port GUIDs that the problems name.
fn outcome(change: impl FnOnce(&mut File)) -> (usize, usize, Vec<u64>) {
    let fabric = changed(change).unwrap();
    assert!(fabric.problems().iter().all(|problem| problem.kind == ProblemKind::IncompleteCacheRecord));
    let expected = if fabric.problems().is_empty() { Completeness::Unknown } else { Completeness::Partial };
    assert_eq!(fabric.completeness(), expected);
    let mut subjects: Vec<_> = fabric.problems().iter().map(|problem| problem.subject).collect();
    subjects.sort_unstable();
    (fabric.ports().len(), fabric.cables().count(), subjects)
}

#[test]
fn what_does_not_fit_is_left_out_and_reported() {
    assert_eq!(outcome(|_| {}), (4, 2, vec![]));
    assert_eq!(outcome(|file| file.ports.truncate(3)), (3, 1, vec![12, 22]), "a key with no record");
    assert_eq!(outcome(|file| file.nodes[1].2.truncate(1)), (3, 1, vec![12, 22]), "a record that no node lists");
    assert_eq!(outcome(|file| file.nodes[1].1 = 1), (3, 1, vec![12, 22]), "a number above numports");
    assert_eq!(outcome(|file| file.ports[3].1 = 10), (3, 1, vec![12, 22]), "a record of another node");
    assert_eq!(outcome(|file| file.ports[3].2 = None), (4, 1, vec![12]), "a cable that one end denies");
    assert_eq!(outcome(|file| file.ports[3].2 = Some((11, 1))), (4, 1, vec![12, 22]), "ends that disagree");
    assert_eq!(outcome(|file| file.nodes[0].2.reverse()), (4, 2, vec![]), "keys in another order");
}

#[test]
fn what_cannot_be_made_sense_of_is_refused() {
    assert!(matches!(changed(|file| file.nodes[0].0 = 40), Err(CacheFault::NoStart(10))));
    assert!(matches!(changed(|file| file.ports[0].1 = 40), Err(CacheFault::NoNode(40))));
    for change in [
        (|file| file.nodes[0].2.push((11, 1))) as fn(&mut File),
        |file| file.nodes[1].2.push((11, 1)),
        |file| file.ports.push(file.ports[0]),
    ] {
        assert!(matches!(changed(change), Err(CacheFault::RepeatedKey { guid: 11, number: 1 })));
    }
}
