//! Builds and runs `contest/`, which is outside the workspace so that tests never build it.

use std::{
    env,
    process::{Command, ExitCode},
};

fn main() -> ExitCode {
    let (bench, options): (Vec<_>, Vec<_>) =
        env::args_os().skip(1).partition(|arg| arg == "--bench");
    // `cargo test --all-targets` runs benchmarks too, without that flag.
    if bench.is_empty() {
        return ExitCode::SUCCESS;
    }
    let package = env!("CARGO_MANIFEST_DIR");
    let status = Command::new(env!("CARGO"))
        .args([
            "run",
            "--release",
            "--manifest-path",
            "tests/versus/contest/Cargo.toml",
            "--",
        ])
        .args(options)
        .current_dir(format!("{package}/../.."))
        .status()
        .expect("cargo should be able to run itself");
    if status.success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
