//! One workload on torchpass and on bevy_replicon, side by side. See docs/performance.md.
//!
//! `cargo bench --bench versus [-- --plot FILE.svg] [-- --units N]`

mod contest;
mod layouts;
mod plot;
mod plugin;
mod replicon;
#[path = "../../../benches/rig/mod.rs"]
mod rig;

use std::{env, error::Error, process::ExitCode};

use contest::{Contender, Figure, Samples};
use layouts::{PerField, PerUnit};
use plugin::Plugin;
use replicon::Replicon;
use rig::{Sessions, median, micros, promotion};

const OURS: usize = 0;
const THEIRS: usize = 1;
const OUR_PLUGIN: usize = 3;
const CONTENDERS: [Contender; 4] = [
    Contender {
        name: "torchpass",
        start: || Box::new(Sessions::new()),
    },
    Contender {
        name: "replicon, per field",
        start: || Box::new(Replicon::<PerField>::new()),
    },
    Contender {
        name: "replicon, per unit",
        start: || Box::new(Replicon::<PerUnit>::new()),
    },
    Contender {
        name: "bevy_torchpass",
        start: || Box::new(Plugin::new()),
    },
];

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
const HEADLINE_SIZE: usize = 10_000;
const USAGE: &str = "the options are `--plot FILE.svg` or `--units N`, where N is at least 100";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("versus: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let options: Vec<String> = env::args().skip(1).collect();
    let (sizes, plot_path) = match options.as_slice() {
        [] => (SIZES.to_vec(), None),
        [option, path] if option == "--plot" => (SIZES.to_vec(), Some(path)),
        [option, size] if option == "--units" => {
            let size = size.parse().ok().filter(|&size| size >= 100);
            (vec![size.ok_or(USAGE)?], None)
        }
        _ => return Err(USAGE.into()),
    };

    let mut results = Vec::new();
    for size in sizes {
        let rounds = if size > HEADLINE_SIZE { 3 } else { 11 };
        let samples = contest::run(&CONTENDERS, size, rounds);
        print_table(size, rounds, &samples);
        print_plugin_promotion(size);
        results.push((size, samples));
    }
    if let Some((_, samples)) = results.iter().find(|(size, _)| *size == HEADLINE_SIZE) {
        print_ratios(samples);
    }
    if let Some(path) = plot_path {
        plot::draw(path, &CONTENDERS, &results)?;
    }
    Ok(())
}

fn print_table(size: usize, rounds: usize, samples: &[Samples]) {
    println!("{size} units, medians of {rounds} rounds");
    print!("{:24}", "");
    for contender in &CONTENDERS {
        print!("{:>22}", contender.name);
    }
    println!();
    for (figure, name, unit) in Figure::ALL {
        print!("{:24}", format!("{name} ({unit})"));
        let decimals = if unit == "B" { 0 } else { 1 };
        for samples in samples {
            print!("{:>22.decimals$}", samples.median(figure));
        }
        println!();
    }
    println!();
}

/// It has no column for the rival, which cannot change hosts.
fn print_plugin_promotion(size: usize) {
    let time = median((0..3).map(|_| micros(promotion(&mut Plugin::new(), size))));
    println!("bevy_torchpass promotes a replica in {time:.1} µs\n");
}

fn print_ratios(samples: &[Samples]) {
    let ratio = |ours: usize, figure| samples[THEIRS].median(figure) / samples[ours].median(figure);
    for (figure, name, _) in Figure::ALL {
        if figure.measures_the_library() {
            println!("ratio {name} {:.2}", ratio(OURS, figure));
        }
    }
    for (figure, name, _) in Figure::ALL {
        use Figure::{ChurnTick, ClientApply, FirstSyncClient, HostTick};
        if matches!(figure, HostTick | ChurnTick | ClientApply | FirstSyncClient) {
            println!("ratio bevy_{name} {:.2}", ratio(OUR_PLUGIN, figure));
        }
    }
}
