//! Runs the simulation campaign. See `docs/testing.md`.

use std::{
    env,
    io::{IsTerminal, stderr},
    num::NonZero,
    ops::Range,
    panic,
    process::ExitCode,
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use torchpass_tests::campaign::{self, Tally};

const USAGE: &str = "\
usage: campaign COUNT         plays seeds 0 to COUNT, on every core
       campaign FROM..TO      plays those seeds
       campaign replay SEED   plays one seed and tells its story";

/// Fewer seeds than this may fairly miss a rare path.
const SEEDS_TO_COVER_ALL: u64 = 1000;
const BAR_WIDTH: u64 = 30;

fn main() -> ExitCode {
    // Each failure is reported with its seed instead.
    if env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let arguments: Vec<String> = env::args().skip(1).collect();
    let passed = match &arguments[..] {
        [seeds] => parse_seeds(seeds).map(play),
        [word, seed] if word == "replay" => seed.parse().ok().map(replay),
        _ => None,
    };
    match passed {
        Some(true) => ExitCode::SUCCESS,
        Some(false) => ExitCode::FAILURE,
        None => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let (from, to) = text.split_once("..").unwrap_or(("0", text));
    Some(from.parse().ok()?..to.parse().ok()?).filter(|seeds| !seeds.is_empty())
}

fn replay(seed: u64) -> bool {
    let (tally, story) = campaign::replay(seed);
    story.iter().for_each(|line| println!("{line}"));
    match tally.failures.first() {
        Some(failure) => println!("{failure}"),
        None => println!("seed {seed} passes"),
    }
    tally.failures.is_empty()
}

fn play(seeds: Range<u64>) -> bool {
    let mut progress = Progress::new(seeds.end - seeds.start);
    let mut total = Tally::default();
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().ok()?.next();
    thread::scope(|scope| {
        let (results, finished) = mpsc::sync_channel(64);
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let results = results.clone();
            scope.spawn(move || {
                while next_seed().is_some_and(|seed| results.send(campaign::run(seed)).is_ok()) {}
            });
        }
        drop(results);
        for tally in finished {
            tally
                .failures
                .iter()
                .for_each(|failure| println!("\n{failure}"));
            total.add(tally);
            progress.show(&total);
        }
    });
    eprintln!();
    report(&total, progress.started.elapsed())
}

fn report(total: &Tally, took: Duration) -> bool {
    total
        .counts
        .iter()
        .for_each(|(name, count)| println!("{count:>12}  {name}"));
    let hours = total.played.as_secs_f64() / 3600.0;
    let (seeds, failed) = (total.seeds, total.failures.len());
    println!("{seeds} seeds, {hours:.1} simulated hours, {failed} failed, in {took:.0?}");
    let never_ran = total.never_ran();
    if !never_ran.is_empty() {
        println!("never ran: {}", never_ran.join(", "));
    }
    failed == 0 && (never_ran.is_empty() || seeds < SEEDS_TO_COVER_ALL)
}

struct Progress {
    seeds: u64,
    started: Instant,
    shown: Instant,
}

impl Progress {
    fn new(seeds: u64) -> Self {
        Self {
            seeds,
            started: Instant::now(),
            shown: Instant::now(),
        }
    }

    /// Redraws the bar in a terminal, and adds a line now and then to a log.
    fn show(&mut self, total: &Tally) {
        let (gap, start) = if stderr().is_terminal() {
            (200, '\r')
        } else {
            (30_000, '\n')
        };
        if self.shown.elapsed() < Duration::from_millis(gap) && total.seeds < self.seeds {
            return;
        }
        self.shown = Instant::now();
        let (done, seeds, failed) = (total.seeds, self.seeds, total.failures.len());
        let bar = "#".repeat((done * BAR_WIDTH / seeds) as usize);
        let left = self.started.elapsed().as_secs() * (seeds - done) / done;
        eprint!(
            "{start}[{bar:<0$}] {done}/{seeds}, {failed} failed, {left} s left ",
            BAR_WIDTH as usize
        );
    }
}
