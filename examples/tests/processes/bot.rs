//! Drives `arena --bot` as a script would, knowing only its command line and its JSON.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use serde_json::Value;

pub const ARENA: &str = env!("CARGO_BIN_EXE_arena");
pub const UNITS: u64 = 20;
const PATIENCE: Duration = Duration::from_secs(90);

/// Dropping it kills the process outright.
pub struct Bot {
    pub child: Child,
    lines: Arc<Mutex<Vec<Value>>>,
    reader: Option<JoinHandle<()>>,
}

/// A bot's command, on loopback unless the arguments say otherwise.
pub fn arena(arguments: &[&str]) -> Command {
    let mut command = Command::new(ARENA);
    command.args(arguments).arg("--bot");
    if !arguments.contains(&"--bind") {
        command.args(["--bind", "127.0.0.1:0"]);
    }
    if arguments[0] == "host" && !arguments.contains(&"--units") {
        command.arg(format!("--units={UNITS}"));
    }
    command
}

impl Bot {
    /// Returns at once.
    pub fn spawn(mut command: Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
        // By way of `eprintln!`, so that the log is shown only if the test fails.
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        thread::spawn(|| {
            log.map_while(Result::ok)
                .for_each(|line| eprintln!("{line}"))
        });
        let output = BufReader::new(child.stdout.take().unwrap());
        let lines = Arc::new(Mutex::new(Vec::new()));
        let read = Arc::clone(&lines);
        let reader = Some(thread::spawn(move || {
            for text in output.lines().map_while(Result::ok) {
                let line = serde_json::from_str(&text).expect("every line is JSON");
                read.lock().unwrap().push(line);
            }
        }));
        Self {
            child,
            lines,
            reader,
        }
    }

    /// Returns once it is in the game.
    #[track_caller]
    pub fn play(command: Command) -> Self {
        let bot = Self::spawn(command);
        bot.wait_for("ticket");
        bot.wait_for("tick");
        bot
    }

    #[track_caller]
    pub fn host() -> Self {
        Self::play(arena(&["host"]))
    }

    #[track_caller]
    pub fn join(ticket: &str) -> Self {
        Self::play(arena(&["join", ticket]))
    }

    pub fn tell(&mut self, command: impl AsRef<[u8]>) {
        let input = self.child.stdin.as_mut().unwrap();
        input
            .write_all(&[command.as_ref(), b"\n"].concat())
            .unwrap();
    }

    /// Every line so far with this event.
    pub fn all(&self, event: &str) -> Vec<Value> {
        let lines = self.lines.lock().unwrap();
        let matching = lines.iter().filter(|line| line["event"] == event);
        matching.cloned().collect()
    }

    /// The latest line with this event, as soon as there is one.
    #[track_caller]
    pub fn wait_for(&self, event: &str) -> Value {
        eventually(|| {
            let lines = self.lines.lock().unwrap();
            let found = lines.iter().rfind(|line| line["event"] == event);
            let missing = || format!("no `{event}`; the last line is {:?}", lines.last());
            found.cloned().ok_or_else(missing)
        })
    }

    pub fn id(&self) -> String {
        text(&self.wait_for("tick")["me"])
    }

    pub fn ticket(&self) -> String {
        text(&self.wait_for("ticket")["ticket"])
    }

    /// Waits for it to exit, and returns its exit code and the reason on its last line.
    #[track_caller]
    pub fn end(&mut self) -> (Option<i32>, String) {
        let status = exit_of(&mut self.child);
        self.reader.take().unwrap().join().unwrap();
        let last = self.lines.lock().unwrap().last().cloned().unwrap();
        assert_eq!(last["event"], "ended", "{last}");
        (status.code(), text(&last["reason"]))
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A host, and then joiners in order, all agreeing.
#[track_caller]
pub fn game_of(players: usize) -> Vec<Bot> {
    let mut bots = vec![Bot::host()];
    for _ in 1..players {
        bots.push(Bot::join(&bots[0].ticket()));
    }
    agree(&bots, 0);
    bots
}

/// Takes the host out of the list.
#[track_caller]
pub fn take_host(bots: &mut Vec<Bot>) -> Bot {
    let is_host = |bot: &Bot| bot.wait_for("tick")["host"] == bot.id();
    let host = eventually(|| bots.iter().position(is_host).ok_or("no host".to_owned()));
    bots.remove(host)
}

/// Has each bot drop three coins, and says how many that is.
pub fn drop_coins(bots: &mut [Bot]) -> u64 {
    bots.iter_mut().for_each(|bot| bot.tell("coin\ncoin\ncoin"));
    3 * bots.len() as u64
}

/// Waits until these bots are the whole game, and have printed ten fresh ticks of one host with
/// this many coins. Checks that they never differed on any tick, and returns the last.
#[track_caller]
pub fn agree(bots: &[Bot], coins: u64) -> Value {
    let ids: Vec<String> = bots.iter().map(Bot::id).collect();
    let stale: Vec<usize> = bots.iter().map(|bot| bot.all("tick").len()).collect();
    let is_settled = |tick: &Value| {
        tick["players"] == bots.len()
            && tick["coins"] == coins
            && ids.contains(&text(&tick["host"]))
    };
    let last = eventually(|| {
        let mut witnesses = HashMap::<String, usize>::new();
        let mut common = Vec::new();
        for (bot, &stale) in bots.iter().zip(&stale) {
            for tick in bot.all("tick").into_iter().skip(stale).filter(is_settled) {
                let count = witnesses.entry(version(&tick)).or_default();
                *count += 1;
                if *count == bots.len() {
                    common.push(tick);
                }
            }
        }
        common.into_iter().nth(9).ok_or_else(|| {
            let last: Vec<_> = bots
                .iter()
                .map(|b| b.wait_for("tick").to_string())
                .collect();
            format!("no agreement on {coins} coins:\n{}", last.join("\n"))
        })
    });

    let mut digests = HashMap::new();
    for tick in bots.iter().flat_map(|bot| bot.all("tick")) {
        let first = digests
            .entry(version(&tick))
            .or_insert(text(&tick["digest"]));
        assert_eq!(tick["digest"], *first, "two players differ on {tick}");
        assert_eq!(tick["units"], UNITS);
    }
    last
}

fn version(tick: &Value) -> String {
    format!("{} {} {}", tick["host"], tick["epoch"], tick["tick"])
}

pub fn text(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}

pub fn signal(child: &Child, name: &str) {
    let script = format!("kill -s {name} {}", child.id());
    let status = Command::new("sh").args(["-c", &script]).status();
    assert!(status.unwrap().success());
}

#[track_caller]
pub fn exit_of(child: &mut Child) -> ExitStatus {
    eventually(|| child.try_wait().unwrap().ok_or("it runs on".to_owned()))
}

/// Tries until it succeeds, or panics with the last failure.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(failure) => assert!(Instant::now() < deadline, "after {PATIENCE:?}: {failure}"),
        }
        thread::sleep(Duration::from_millis(100));
    }
}
