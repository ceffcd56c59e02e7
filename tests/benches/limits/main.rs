//! How cost grows and how long a migration takes, each beside its limit. See docs/performance.md.
//!
//! `cargo bench --bench limits [-- growth|records|memory|migration|processes]`

mod growth;
mod memory;
mod migration;
#[cfg(feature = "sockets")]
mod processes;
mod records;
mod report;
#[path = "../rig/mod.rs"]
mod rig;

use std::{env, process::ExitCode};

use report::Report;

const SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];

type Section = (&'static str, fn(&mut Report));

const SECTIONS: &[Section] = &[
    ("growth", growth::measure),
    ("records", records::measure),
    ("memory", memory::measure),
    ("migration", migration::measure),
    #[cfg(feature = "sockets")]
    ("processes", processes::measure),
];

fn main() -> ExitCode {
    #[cfg(feature = "sockets")]
    if let Ok(role) = env::var(processes::ROLE) {
        processes::play(&role);
        return ExitCode::SUCCESS;
    }
    let (bench, wanted): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|arg| arg == "--bench");
    // `cargo test --all-targets` runs benchmarks too, without that flag.
    if bench.is_empty() {
        return ExitCode::SUCCESS;
    }
    let names: Vec<&str> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "limits: there is no section {unknown:?}; choose from {}",
            names.join(", ")
        );
        return ExitCode::FAILURE;
    }
    let mut report = Report::default();
    for (name, measure) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            measure(&mut report);
        }
    }
    report.finish()
}
