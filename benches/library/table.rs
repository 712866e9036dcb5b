//! Collects figures, and prints them beside stock's.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support;

pub type Figures = BTreeMap<String, f64>;

/// The benchmark's own arguments, without the one that cargo adds.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// Whether each argument is a part of `name`.
pub fn is_wanted(name: &str) -> bool {
    arguments().iter().all(|part| name.contains(part.as_str()))
}

/// The "name value" lines that a command prints.
pub fn printed(command: &mut Command) -> Figures {
    figures_in(&support::run(command).stdout)
}

pub fn figures_in(output: &[u8]) -> Figures {
    support::text(output)
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, value)| (name.into(), value.parse().unwrap()))
        .collect()
}

/// The time that a whole process takes, as the figure `name`. Findings make its status 1.
pub fn timed(name: &str, command: &mut Command) -> Figures {
    let started = Instant::now();
    let output = command.stdout(Stdio::null()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
    [(name.into(), started.elapsed().as_secs_f64())].into()
}

/// Runs the contestants by turns, and gives the median of each figure of each.
pub fn medians<const N: usize>(rounds: usize, mut contestants: [&mut dyn FnMut() -> Figures; N]) -> [Figures; N] {
    let runs: Vec<_> = (0..rounds).map(|_| contestants.each_mut().map(|run| run())).collect();
    std::array::from_fn(|contestant| {
        let median = |name: &String| {
            let mut values: Vec<_> = runs.iter().map(|round| round[contestant][name]).collect();
            values.sort_by(f64::total_cmp);
            (name.clone(), values[values.len() / 2])
        };
        runs[0][contestant].keys().map(median).collect()
    })
}

fn with_unit(figure: &str, value: f64) -> String {
    match value {
        _ if figure.ends_with("memory") => format!("{:.1} MiB", value / f64::from(1 << 20)),
        _ if figure == "packets" => format!("{value}"),
        ..1e-6 => format!("{:.1} ns", value * 1e9),
        ..1e-3 => format!("{:.1} µs", value * 1e6),
        ..1.0 => format!("{:.1} ms", value * 1e3),
        _ => format!("{value:.2} s"),
    }
}

pub fn print_heading() {
    println!(
        "{:<22} {:<8} {:<24} {:>11} {:>11} {:>9} {:>6}  floor",
        "fabric", "through", "figure", "stock", "ours", "ratio", "goal"
    );
}

/// One row for each figure in `ours`. A ratio below its goal is marked.
pub fn print_rows(
    fabric: &str,
    interface: &str,
    [stock, ours, floors]: [&Figures; 3],
    goal: impl Fn(&str) -> Option<f64>,
) {
    for (figure, &value) in ours {
        let (ratio, goal) = (stock[figure] / value, goal(figure));
        let [stock, ours] = [stock[figure], value].map(|value| with_unit(figure, value));
        let floor = floors.get(figure).map(|&floor| with_unit(figure, floor)).unwrap_or_default();
        let mark = if goal.is_some_and(|goal| ratio < goal) { "SHORT" } else { "" };
        let goal = goal.map(|goal| format!("{goal:.1}")).unwrap_or_default();
        let row = format!(
            "{fabric:<22} {interface:<8} {figure:<24} {stock:>11} {ours:>11} {ratio:>8.2}x {goal:>6}  {floor:<9} {mark}"
        );
        println!("{}", row.trim_end());
    }
}
