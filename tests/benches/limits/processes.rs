//! Migration between real processes, over QUIC on loopback. Each player is this program again.
//!
//! A player answers each line on its standard input with one line, and exits when that closes.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::mpsc::{self, TryRecvError},
    thread,
    time::Instant,
};

use torchpass::prelude::*;

use crate::{
    SIZES,
    growth::HEARTBEAT,
    report::{Report, millis},
    rig::{
        Unit, Workload, config, game, median,
        simulated::{Ending, move_a_tenth},
        spawn_units,
    },
};

/// Holds the size of the world to host, or the ticket to join with.
pub const ROLE: &str = "TORCHPASS_BENCH_ROLE";
const HANDOVERS: usize = 5;
const FRAME: Duration = Duration::from_millis(1);
const REST: Duration = Duration::from_millis(700);
const PATIENCE: Duration = Duration::from_secs(60);

pub fn measure(report: &mut Report) {
    for size in SIZES {
        let mut host = Process::start(&size.to_string());
        let ticket = host.ask("ticket");
        let mut players = vec![host, Process::join(&ticket, size)];
        players[1].longest_wait();
        players.push(Process::join(&ticket, size));
        let what = format!("Join, {size} units: another player's longest wait");
        report.within(&what, players[1].longest_wait(), HEARTBEAT);

        // Loopback takes no time to speak of, so the limits allow nothing for the round trip.
        let handovers = (0..HANDOVERS).map(|_| millis(pause(&mut players, Ending::Handover)));
        let limit = millis(Ending::Handover.longest_pause(Duration::ZERO));
        let what = format!("Handover, {size} units: pause, median of {HANDOVERS}");
        report.at_most(&what, median(handovers), limit, "ms");
        let crash = pause(&mut players, Ending::Crash);
        let limit = Ending::Crash.longest_pause(Duration::ZERO);
        report.within(&format!("Crash, {size} units: pause"), crash, limit);
    }
}

/// Ends the host's reign, and returns the longest that any player waited for a tick.
fn pause(players: &mut Vec<Process>, ending: Ending) -> Duration {
    thread::sleep(REST);
    let old = players[0].ask("host");
    let host = players
        .iter_mut()
        .position(|player| player.ask("me") == old);
    let host = host.expect("the host is one of ours");
    for player in players.iter_mut() {
        player.longest_wait();
    }
    match ending {
        Ending::Handover => drop(players[host].ask("hand over")),
        Ending::Crash => drop(players.remove(host)),
    }
    let pauses = players.iter_mut().map(|player| {
        player.wait_for("host", |host| host != old);
        player.longest_wait()
    });
    pauses.max().expect("someone is left")
}

struct Process {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Process {
    fn start(role: &str) -> Self {
        let mut command = Command::new(env::current_exe().expect("this program has a path"));
        command
            .env(ROLE, role)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn().expect("this program can be started");
        let answers = BufReader::new(child.stdout.take().expect("it was piped"));
        Self { child, answers }
    }

    fn join(ticket: &str, size: usize) -> Self {
        let mut player = Self::start(ticket);
        player.wait_for("units", |units| units == size.to_string());
        thread::sleep(REST);
        player
    }

    fn ask(&mut self, question: &str) -> String {
        let questions = self.child.stdin.as_mut().expect("it was piped");
        writeln!(questions, "{question}").expect("the player is running");
        let mut answer = String::new();
        let read = self.answers.read_line(&mut answer);
        assert!(read.is_ok_and(|bytes| bytes > 0), "a player exited");
        answer.trim().to_owned()
    }

    fn wait_for(&mut self, question: &str, is_done: impl Fn(&str) -> bool) {
        let started = Instant::now();
        while !is_done(&self.ask(question)) {
            assert!(started.elapsed() < PATIENCE, "`{question}` never changed");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Since this was last asked.
    fn longest_wait(&mut self) -> Duration {
        Duration::from_micros(self.ask("wait").parse().expect("it is a number"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have exited already, which is as good.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One player's whole life.
pub fn play(role: &str) {
    let config = config()
        .identity(torchpass::Identity::generate())
        .bind(([127, 0, 0, 1], 0).into());
    let session = match role.parse::<usize>() {
        Ok(_) => Session::host(game(), config),
        Err(_) => Session::join(game(), &role.parse().expect("it is a ticket"), config),
    };
    let mut session = session.expect("loopback is there");
    if let (Ok(size), Some(mut cx)) = (role.parse(), session.cx()) {
        spawn_units(&mut cx, &Workload::new(size, 0).units);
    }

    let (sender, questions) = mpsc::channel();
    thread::spawn(move || {
        io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    let (mut last_tick, mut longest_wait) = (Instant::now(), Duration::ZERO);
    loop {
        for event in session.update() {
            match event {
                Event::Ticked { .. } => {
                    longest_wait = longest_wait.max(last_tick.elapsed());
                    last_tick = Instant::now();
                    if let Some(mut cx) = session.cx().filter(Context::is_host) {
                        move_a_tenth(&mut cx);
                    }
                }
                Event::Ended { reason, .. } => panic!("the game ended: {reason}"),
                _ => {}
            }
        }
        match questions.try_recv() {
            Ok(question) => println!("{}", answer(&question, &mut session, &mut longest_wait)),
            Err(TryRecvError::Empty) => thread::sleep(FRAME),
            Err(TryRecvError::Disconnected) => return,
        }
    }
}

fn answer(question: &str, session: &mut Session, longest_wait: &mut Duration) -> String {
    match question {
        "ticket" => session.ticket().expect("a host has a ticket").to_string(),
        "me" => session.me().to_string(),
        "host" => session.cx().expect("it has joined").host().to_string(),
        "units" => session
            .cx()
            .map_or(0, |cx| cx.iter::<Unit>().count())
            .to_string(),
        "wait" => std::mem::take(longest_wait).as_micros().to_string(),
        "hand over" => {
            session.hand_over(None).expect("it hosts");
            String::new()
        }
        _ => panic!("the benchmark does not ask {question:?}"),
    }
}
