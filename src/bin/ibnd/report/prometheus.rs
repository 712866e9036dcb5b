//! The metrics of `ibnd watch`, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ibnetdisc::check::Severity;
use ibnetdisc::fabric::PortState;
use ibnetdisc::query::counters::{Counter, Readings};
use ibnetdisc::{Fabric, NameMap, Port, Printable};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, MetricEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

/// How many findings there are of each kind and severity.
pub type FindingCounts = BTreeMap<(&'static str, Severity), u64>;

/// Makes each round's text, and keeps what lasts from one round to the next.
pub struct Metrics<'a> {
    names: &'a NameMap,
    health: Health,
    labels: Option<Arc<Labels>>,
    /// A kind that has been seen stays, at zero.
    findings: FindingCounts,
    /// The latest text. Unless it is taken, its memory serves again, which spares many page faults.
    text: String,
}

impl<'a> Metrics<'a> {
    pub fn new(names: &'a NameMap) -> Self {
        Self { names, health: Health::default(), labels: None, findings: FindingCounts::new(), text: String::new() }
    }

    pub fn of_round(&mut self, readings: &Arc<Readings>, findings: FindingCounts, took: Duration) -> &mut String {
        self.labels.take_if(|labels| !Arc::ptr_eq(&labels.fabric, readings.fabric()));
        self.health.scans += u64::from(self.labels.is_none());
        self.health.packets += readings.packets_sent();
        let labels = self.labels.get_or_insert_with(|| Labels::new(readings.fabric(), self.names).into());
        self.findings.values_mut().for_each(|count| *count = 0);
        self.findings.extend(findings);
        let round =
            Round { readings: Arc::clone(readings), labels: Arc::clone(labels), findings: self.findings.clone() };
        self.encode(Some(round), took)
    }

    /// Nothing is known of the fabric, so there is only our own health.
    pub fn of_failure(&mut self, took: Duration) -> &mut String {
        self.health.failed_rounds += 1;
        self.encode(None, took)
    }

    fn encode(&mut self, round: Option<Round>, took: Duration) -> &mut String {
        self.health = Health { is_up: round.is_some(), rounds: self.health.rounds + 1, took, ..self.health };
        let mut registry = Registry::with_prefix("ibnd");
        registry.register_collector(Box::new(self.health));
        if let Some(round) = round {
            registry.register_collector(Box::new(round));
        }
        self.text.clear();
        prometheus_text::encode(&mut self.text, &registry).expect("a string takes any text");
        &mut self.text
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Health {
    is_up: bool,
    rounds: u64,
    failed_rounds: u64,
    scans: u64,
    packets: u64,
    took: Duration,
}

impl Collector for Health {
    fn encode(&self, mut out: DescriptorEncoder<'_>) -> fmt::Result {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        gauge(&mut out, "up", "Whether the last round could use the local port.")?
            .encode_gauge(&u32::from(self.is_up))?;
        for (name, help, time) in [
            ("round_duration_seconds", "How long the last round took.", self.took),
            ("round_timestamp_seconds", "When the last round ended.", now),
        ] {
            gauge(&mut out, name, help)?.encode_gauge(&time.as_secs_f64())?;
        }
        for (name, help, value) in [
            ("rounds", "Rounds, with those that failed.", self.rounds),
            ("failed_rounds", "Rounds that could not use the local port.", self.failed_rounds),
            ("scans", "Full scans of the fabric.", self.scans),
            ("sent_packets", "Management packets sent in the rounds that did not fail.", self.packets),
        ] {
            count(out.encode_descriptor(name, help, None, MetricType::Counter)?, value)?;
        }
        Ok(())
    }
}

/// Each node's GUID and name as text, made once for each scan.
#[derive(Debug)]
struct Labels {
    fabric: Arc<Fabric>,
    nodes: Vec<(String, String)>,
}

impl Labels {
    fn new(fabric: &Arc<Fabric>, names: &NameMap) -> Self {
        let nodes = fabric.nodes().map(|it| (format!("{:#018x}", it.guid()), Printable(&names.name(it)).to_string()));
        Self { fabric: Arc::clone(fabric), nodes: nodes.collect() }
    }

    fn guid(&self, port: Port<'_>) -> &str {
        &self.nodes[port.node().id().index()].0
    }

    fn name(&self, port: Port<'_>) -> &str {
        &self.nodes[port.node().id().index()].1
    }

    fn of(&self, port: Port<'_>) -> PortLabels<'_> {
        ([("guid", self.guid(port))], [("port", port.number())])
    }
}

type PortLabels<'a> = ([(&'static str, &'a str); 1], [(&'static str, u8); 1]);

#[derive(Debug)]
struct Round {
    readings: Arc<Readings>,
    labels: Arc<Labels>,
    findings: FindingCounts,
}

impl Collector for Round {
    fn encode(&self, mut out: DescriptorEncoder<'_>) -> fmt::Result {
        let findings =
            self.findings.iter().map(|(&(kind, severity), &n)| ([("kind", kind), ("severity", severity.name())], n));
        gauges(&mut out, "findings", "The findings of check and of counters.", findings)?;
        let unread = self.readings.unread().count();
        gauge(&mut out, "unread_ports", "Cabled ports that gave no counters.")?.encode_gauge(&unread)?;
        self.encode_links(&mut out)?;
        self.encode_counters(&mut out)
    }
}

impl Round {
    fn encode_links(&self, out: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let labels = &*self.labels;
        let cabled = self.readings.iter().map(|(port, _)| port);
        let cables = cabled.clone().map(|port| {
            let far = port.peer();
            let names = [
                ("name", Some(labels.name(port))),
                ("peer_name", far.map(|far| labels.name(far))),
                ("peer_guid", far.map(|far| labels.guid(far))),
            ];
            ((labels.of(port), (names, [("peer_port", far.map(Port::number))])), 1)
        });
        gauges(out, "port_info", "The names of a cabled port's node, and of the cable's far end.", cables)?;
        let rates =
            cabled.filter_map(|port| Some((labels.of(port), u64::from(port.link()?.gigabits()) * 1_000_000_000 / 8)));
        gauges(
            out,
            "port_rate_bytes_per_second",
            "The nominal data rate of the port's link, in each direction.",
            rates,
        )?;
        let ports = labels.fabric.nodes().flat_map(|node| node.ports()).filter(|port| port.number() != 0);
        let states = ports.filter_map(|port| Some((labels.of(port), state_number(port.state()?))));
        gauges(out, "port_state", "The state of the port's link: 1 down, 2 initialize, 3 armed, 4 active.", states)
    }

    fn encode_counters(&self, out: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let ports: Vec<_> = self.readings.read().map(|(port, counters)| (self.labels.of(port), counters)).collect();
        for &counter in Counter::ALL {
            let name = format!("port_{}", counter.name());
            let mut family = out.encode_descriptor(&name, counter.meaning(), None, MetricType::Counter)?;
            for (labels, counters) in &ports {
                if let Some(value) = counters.get(counter) {
                    count(family.encode_family(labels)?, value)?;
                }
            }
        }
        let stuck = ports.iter().flat_map(|(labels, counters)| {
            counters.stuck().map(move |counter| ((*labels, [("counter", counter.name())]), 1))
        });
        gauges(out, "port_stuck", "Marks a counter that is full, and so can show no rise.", stuck)
    }
}

fn gauge<'a>(out: &'a mut DescriptorEncoder<'_>, name: &'a str, help: &str) -> Result<MetricEncoder<'a>, fmt::Error> {
    out.encode_descriptor(name, help, None, MetricType::Gauge)
}

fn gauges(
    out: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    mut samples: impl Iterator<Item = (impl EncodeLabelSet, u64)>,
) -> fmt::Result {
    let mut family = gauge(out, name, help)?;
    samples.try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
}

fn count(mut metric: MetricEncoder<'_>, value: u64) -> fmt::Result {
    metric.encode_counter::<NoLabelSet, _, u64>(&value, None)
}

fn state_number(state: PortState) -> u64 {
    match state {
        PortState::Down => 1,
        PortState::Initialize => 2,
        PortState::Armed => 3,
        PortState::Active => 4,
    }
}
