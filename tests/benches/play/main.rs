//! How a game plays on bad links, on the simulator's clock. See docs/performance.md.
//!
//! `cargo bench --bench play [-- PART.. PLOT.svg]` prints each figure, and fails if one is over its limit.

mod crowd;
mod feel;
mod figures;
#[path = "../../../examples/arena/game/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only its rules are played here")]
mod game;
mod plot;
#[path = "../rig/mod.rs"]
mod rig;

use std::{env, fs, path::Path, process::ExitCode};

use figures::{Figures, SEEDS, TIME, millis};
use rig::{
    links::{MEGABIT, Observed, bytes_per_flier, frames_of, observe, share_of_terrain_sent},
    simulated::{Match, distant},
};
use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

/// Cargo runs a benchmark in its package's folder.
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

type Part = fn(&mut Figures);

const PARTS: [(&str, Part); 7] = [
    ("shooter", feel::shooter),
    ("loss", loss),
    ("sizes", sizes),
    ("homes", homes),
    ("arena", arena),
    ("repair", repair),
    ("crowd", crowd::crowd),
];

fn pooled(run: impl Fn(u64) -> Observed) -> Observed {
    SEEDS.into_iter().map(run).collect()
}

fn worst(figure: impl Fn(u64) -> f64) -> f64 {
    SEEDS.into_iter().map(figure).fold(0.0, f64::max)
}

fn main() -> ExitCode {
    let (bench, words): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|arg| arg == "--bench");
    // `cargo test --all-targets` runs benchmarks too, without that flag.
    if bench.is_empty() {
        return ExitCode::SUCCESS;
    }
    let mut figures = Figures::default();
    let (plot, chosen): (Vec<_>, Vec<_>) = words.into_iter().partition(|it| it.ends_with(".svg"));
    if let Some(unknown) = chosen
        .iter()
        .find(|&it| PARTS.iter().all(|(name, _)| name != it))
    {
        eprintln!(
            "play: `{unknown}` is none of {:?}",
            PARTS.map(|(name, _)| name)
        );
        return ExitCode::FAILURE;
    }
    for (name, part) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            part(&mut figures);
        }
    }
    if let Some(path) = plot.first()
        && let Err(error) = fs::write(Path::new(REPOSITORY).join(path), plot::svg(&ages_by_loss()))
    {
        figures.missed.push(format!("{path}: {error}"));
    }
    figures
        .missed
        .iter()
        .for_each(|why| eprintln!("play: {why}"));
    if figures.missed.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn loss(figures: &mut Figures) {
    for (datagrams, most_extra) in [(4, 55.0), (10, 40.0), (40, 30.0)] {
        let at = |loss| pooled(|seed| frames_of(datagrams, distant().loss(loss), seed, TIME));
        let (clean, mut lossy) = (at(0.0), at(0.05));
        let extra = (lossy.wire_bytes as f64 / clean.wire_bytes as f64 - 1.0) * 100.0;
        figures.at_most(
            &format!("frames_of_{datagrams}_age_p99_ms"),
            millis(lossy.age(99)),
            110.0,
        );
        figures.at_most(
            &format!("frames_of_{datagrams}_extra_bytes_percent"),
            extra,
            most_extra,
        );
    }
}

fn ages_by_loss() -> Vec<plot::Point> {
    let point = |percent: u32| {
        let conditions = distant().loss(f64::from(percent) / 100.0);
        let mut seen = pooled(|seed| frames_of(10, conditions, seed, TIME));
        plot::Point {
            percent,
            ages: [50, 99].map(|percentile| millis(seen.age(percentile))),
        }
    };
    [0, 1, 2, 3, 5, 7, 10, 15, 20].map(point).into()
}

fn sizes(figures: &mut Figures) {
    figures.at_most(
        "steering_unit_bytes",
        worst(|seed| bytes_per_flier(distant(), seed)),
        2.0,
    );
    figures.note(
        "steering_unit_bytes_on_wifi",
        worst(|seed| bytes_per_flier(Conditions::wifi(), seed)),
    );
    figures.at_most(
        "terrain_join_share_of_raw",
        worst(share_of_terrain_sent),
        0.1,
    );
}

/// On each preset, a game that needs about half of the uplink, and one that needs twice as much as it has.
fn homes(figures: &mut Figures) {
    let lines = [
        ("good_line", Conditions::good_line(), 12),
        ("wifi", Conditions::wifi(), 3),
        ("mobile", Conditions::mobile(), 1),
    ];
    for (line, conditions, datagrams) in lines {
        for (load, datagrams) in [("half", datagrams), ("twice", 4 * datagrams)] {
            let mut seen = pooled(|seed| frames_of(datagrams, conditions, seed, TIME));
            figures.note(&format!("{line}_{load}_age_p50_ms"), millis(seen.age(50)));
            figures.note(&format!("{line}_{load}_age_p99_ms"), millis(seen.age(99)));
            figures.note(
                &format!("{line}_{load}_updates_per_second"),
                seen.updates_per_second(),
            );
        }
    }
}

/// The cases that `.ci/platforms` plays with real processes.
fn arena(figures: &mut Figures) {
    for (units, percent, megabits, limit) in [
        (2000, 1, 10, 100.0),
        (2000, 5, 10, 110.0),
        (10_000, 1, 5, 800.0),
    ] {
        let mut seen = pooled(|seed| {
            let line = Conditions::default()
                .latency(Duration::from_millis(50))
                .uplink(megabits * MEGABIT);
            let mut cluster = Cluster::new(seed, game::arena);
            cluster.network().set_conditions(line);
            let host = cluster.launch(Config::default(), |config| game::host(config, units));
            let players = [
                host.expect("it starts"),
                cluster.join(),
                cluster.join(),
                cluster.join(),
            ];
            // A bot updates this often.
            players
                .iter()
                .for_each(|&bot| cluster.set_frame_rate(bot, 400));
            cluster
                .network()
                .set_conditions(line.loss(f64::from(percent) / 100.0));
            observe(&mut cluster, &players[1..], TIME / 2)
        });
        let name = format!("arena_{units}_units_{percent}_percent_age");
        figures.at_most(&format!("{name}_p50_ms"), millis(seen.age(50)), limit);
        figures.note(&format!("{name}_p99_ms"), millis(seen.age(99)));
    }
}

fn repair(figures: &mut Figures) {
    let pause = |seed| Match::at_tick_rate(30, seed, 100_000).pause_when_ahead(3, 10 * MEGABIT);
    figures.at_most(
        "crash_three_ticks_ahead_pause_ms",
        worst(|seed| millis(pause(seed))),
        2600.0,
    );
}
