//! One workload on torchpass and on bevy_replicon, side by side. See docs/performance.md.
//!
//! `cargo bench --bench versus [-- --plot FILE.svg] [-- [--views] [--units N]]`

mod contest;
mod layouts;
mod plot;
mod plugin;
mod replicon;
#[path = "../../../benches/rig/mod.rs"]
mod rig;
mod views;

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
const USAGE: &str =
    "the options are `--plot FILE.svg` or `[--views] [--units N]`, where N is at least 100";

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
    let (is_views_only, options) = match options.as_slice() {
        [option, rest @ ..] if option == "--views" => (true, rest),
        all => (false, all),
    };
    let (sizes, plot_path) = match options {
        [] => (SIZES.to_vec(), None),
        [option, path] if option == "--plot" && !is_views_only => {
            (SIZES.to_vec(), Some(path.as_str()))
        }
        [option, size] if option == "--units" => {
            let size = size.parse().ok().filter(|&size| size >= 100);
            (vec![size.ok_or(USAGE)?], None)
        }
        _ => return Err(USAGE.into()),
    };
    if !is_views_only {
        compare_whole_worlds(&sizes, plot_path)?;
    } else if sizes.iter().all(|&size| size < HEADLINE_SIZE) {
        return Err(format!("`--views` needs at least {HEADLINE_SIZE} units").into());
    }
    compare_views(&sizes)
}

fn rounds_at(size: usize) -> usize {
    if size > HEADLINE_SIZE { 3 } else { 11 }
}

fn compare_whole_worlds(sizes: &[usize], plot_path: Option<&str>) -> Result<(), Box<dyn Error>> {
    let mut results = Vec::new();
    for &size in sizes {
        let rounds = rounds_at(size);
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

fn compare_views(sizes: &[usize]) -> Result<(), Box<dyn Error>> {
    let mut headline = None;
    // In a smaller world the views would cover most of it.
    for &size in sizes.iter().filter(|&&size| size >= HEADLINE_SIZE) {
        let ratio = views::run(size, rounds_at(size));
        headline = headline.or((size == HEADLINE_SIZE).then_some(ratio));
    }
    if let Some(ratio) = headline {
        println!("ratio view_tick {ratio:.2}");
        if ratio < views::TARGET {
            return Err(format!("view_tick is under its target of {}", views::TARGET).into());
        }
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
