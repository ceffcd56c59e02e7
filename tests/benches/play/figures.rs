//! Prints figures, and keeps count of those that are over their limits.

use std::time::Duration;

pub const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];
pub const TIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Figures {
    pub missed: Vec<String>,
}

impl Figures {
    pub fn note(&self, name: &str, value: f64) {
        println!("figure {name} {value:.2}");
    }

    pub fn at_most(&mut self, name: &str, value: f64, limit: f64) {
        self.note(name, value);
        if value > limit || value.is_nan() {
            self.missed.push(format!("{name} is over {limit}"));
        }
    }
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
