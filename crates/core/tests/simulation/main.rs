//! Random conversations with provider faults, cancellations, crashes, model switches, marks and restarts at any point.
//!
//! `SEEDS=0..5000 cargo test --test simulation` runs other seeds. `scripts/plant-bugs.ts` shows that each check can fail.

mod agent;
mod promises;
mod provider;
mod summarizer;
mod user;
mod world;

use rayon::prelude::*;

const EVENTS: [&str; 16] = [
    "fold",
    "fold for cost",
    "fold on a cold cache",
    "summary",
    "rescue",
    "overflow",
    "stray refusal",
    "preview",
    "exclusion",
    "chained look-up",
    "nested look-up",
    "report",
    "restart",
    "torn write",
    "cancel",
    "switch",
];

#[test]
fn every_promise_holds_in_random_conversations() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..1000".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("SEEDS is a range such as 0..100");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let count = seeds.clone().count();
    let tallies: Vec<world::Tally> = seeds.into_par_iter().map(world::run).collect();
    // A simulation that never reached a rung would prove nothing about it.
    for event in EVENTS {
        let runs = tallies.iter().filter(|tally| tally.contains(event)).count();
        assert!(
            runs >= count / 100,
            "only {runs} of {count} conversations had: {event}"
        );
    }
}
