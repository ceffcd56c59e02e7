use std::{process::ExitCode, time::Duration};

/// Prints each figure as it comes, and counts those over their limits.
#[derive(Default)]
pub struct Report {
    misses: usize,
}

impl Report {
    pub fn note(&self, what: &str, figure: f64, unit: &str) {
        println!("  {what:62}{figure:>10.2} {unit}");
    }

    pub fn at_most(&mut self, what: &str, figure: f64, limit: f64, unit: &str) {
        let holds = figure <= limit;
        self.misses += usize::from(!holds);
        let verdict = if holds { "ok" } else { "MISSED" };
        println!("  {what:62}{figure:>10.2} {unit:3} limit {limit:>8.2}  {verdict}");
    }

    pub fn within(&mut self, what: &str, time: Duration, limit: Duration) {
        self.at_most(what, millis(time), millis(limit), "ms");
    }

    pub fn finish(self) -> ExitCode {
        println!("\n{} limits missed", self.misses);
        if self.misses == 0 {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
