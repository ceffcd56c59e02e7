//! What torchpass leaves to the program: signals and logging.

use std::{
    env,
    fmt::Display,
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use signal_hook::consts::{SIGINT, SIGTERM};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Turns SIGINT and SIGTERM into a flag, so that the main loop can leave gracefully.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        let flag = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
        }
        Ok(Self(flag))
    }

    /// Counts the terminal being closed as well.
    pub fn or_hang_up(self) -> io::Result<Self> {
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&self.0))?;
        Ok(self)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Logs what `RUST_LOG` asks for, or else what `default` does.
pub fn log_to_stderr(default: &str) {
    let wanted = env::var("RUST_LOG").unwrap_or_else(|_| default.to_owned());
    let filter = wanted.parse().unwrap_or_else(|error| {
        complain(format_args!("RUST_LOG is ignored: {error}"));
        Targets::new()
    });
    let lines = fmt::layer().with_ansi(false).with_writer(io::stderr);
    tracing_subscriber::registry()
        .with(lines.log_internal_errors(false).with_filter(filter))
        .init();
}

/// Like `eprintln!`, which panics if standard error is closed.
pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "arena: {message}");
}
