use std::{collections::BTreeMap, fmt, time::Duration};

/// What some seeds came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many were played.
    pub seeds: u64,
    /// The simulated time of those that passed.
    pub played: Duration,
    /// How often each fault and each rare path ran in those that passed.
    pub counts: BTreeMap<String, u64>,
    /// Those that did not.
    pub failures: Vec<Failure>,
}

/// A seed that broke a promise, or panicked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The seed.
    pub seed: u64,
    /// What went wrong.
    pub message: String,
}

impl Tally {
    pub(super) fn failed(seed: u64, message: &str) -> Self {
        let message = message.to_owned();
        Self {
            seeds: 1,
            failures: vec![Failure { seed, message }],
            ..Self::default()
        }
    }

    /// Adds other seeds' results to these.
    pub fn add(&mut self, other: Self) {
        self.seeds += other.seeds;
        self.played += other.played;
        self.failures.extend(other.failures);
        for (name, count) in other.counts {
            *self.counts.entry(name).or_default() += count;
        }
    }

    /// The faults and rare paths that never ran, so that nothing was shown about them.
    pub fn never_ran(&self) -> Vec<&str> {
        let unused = self.counts.iter().filter(|&(_, &count)| count == 0);
        unused.map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {}", self.seed, self.message)
    }
}
