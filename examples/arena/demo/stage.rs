//! Starts, steers and stops the demo's processes.

use std::{
    collections::BTreeMap,
    fmt,
    io::{self, Write},
    process::Stdio,
    sync::mpsc::{self, Receiver, SyncSender},
    time::{Duration, Instant},
};

use anyhow::{Context as _, bail, ensure};

use super::record::Record;
use crate::{bot::Line, cli::Tuning, instance::Instance, process::Interrupt};

/// How long any step may take, beyond the host timeout.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_UNREAD_LINES: usize = 4096;

/// A letter for a player, which is easier to follow than an id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(pub u8);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::from(b'A' + self.0).fmt(f)
    }
}

type Heard = (Name, Instant, Line);

/// Dropping it kills every process that is left.
pub struct Stage {
    playing: BTreeMap<Name, Instance>,
    leaving: Vec<Instance>,
    next_name: Name,
    options: Vec<String>,
    patience: Duration,
    sender: SyncSender<Heard>,
    heard: Receiver<Heard>,
    record: Record,
    interrupt: Interrupt,
    began: Instant,
}

impl Stage {
    pub fn new(tuning: &Tuning) -> io::Result<Self> {
        let (sender, heard) = mpsc::sync_channel(MAX_UNREAD_LINES);
        Ok(Self {
            playing: BTreeMap::new(),
            leaving: Vec::new(),
            next_name: Name(0),
            options: vec![
                "--bind=127.0.0.1:0".to_owned(),
                format!("--units={}", tuning.units),
                format!("--host-timeout={}", tuning.host_timeout),
            ],
            patience: PATIENCE + Duration::from_millis(tuning.host_timeout),
            sender,
            heard,
            record: Record::default(),
            interrupt: Interrupt::catch()?,
            began: Instant::now(),
        })
    }

    /// Adds a line to the timeline, if anyone is reading it.
    pub fn say(&self, text: String) {
        let seconds = self.began.elapsed().as_secs_f64();
        let _ = writeln!(io::stdout(), "{seconds:6.2} s  {text}");
    }

    pub fn playing(&self) -> Vec<Name> {
        self.playing.keys().copied().collect()
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Starts a bot, and waits until it is in the game.
    pub fn start(&mut self, command: &[&str]) -> anyhow::Result<Name> {
        let (name, sender) = (self.next_name, self.sender.clone());
        self.next_name.0 += 1;
        let command = command.iter().map(|&word| word.to_owned());
        let arguments: Vec<String> = command.chain(self.options.clone()).collect();
        let on_line = move |line| _ = sender.send((name, Instant::now(), line));
        let instance = Instance::start(&arguments, Stdio::inherit(), on_line)
            .with_context(|| format!("cannot start {name}'s process"))?;
        self.playing.insert(name, instance);
        self.wait_for(&format!("{name}'s first tick"), |record| record.id(name))?;
        Ok(name)
    }

    pub fn last_ticket(&mut self, name: Name) -> anyhow::Result<String> {
        self.wait_for("a ticket", |record| record.last_ticket(name))
    }

    pub fn tell(&mut self, name: Name, command: &str) -> anyhow::Result<()> {
        let gone = || format!("{name} has gone");
        let instance = self.playing.get_mut(&name).with_context(gone)?;
        instance.tell(command).with_context(gone)
    }

    pub fn leave(&mut self, name: Name) -> anyhow::Result<()> {
        self.tell(name, "leave")?;
        self.leaving.extend(self.playing.remove(&name));
        Ok(())
    }

    pub fn kill(&mut self, name: Name) {
        self.playing.remove(&name);
    }

    pub fn play_for(&mut self, duration: Duration) -> anyhow::Result<()> {
        let end = Instant::now() + duration;
        self.wait_for("time to pass", |_| (Instant::now() >= end).then_some(()))
    }

    /// Listens to the bots until `find` has an answer.
    pub fn wait_for<T>(
        &mut self,
        what: &str,
        find: impl Fn(&Record) -> Option<T>,
    ) -> anyhow::Result<T> {
        let deadline = Instant::now() + self.patience;
        loop {
            if let Some(found) = find(&self.record) {
                return Ok(found);
            }
            ensure!(Instant::now() < deadline, "gave up waiting for {what}");
            self.listen()?;
        }
    }

    fn listen(&mut self) -> anyhow::Result<()> {
        let heard = self.heard.recv_timeout(Duration::from_millis(50));
        ensure!(!self.interrupt.has_come(), "interrupted");
        match heard {
            Ok((name, _, Line::Ended { reason })) if self.playing.contains_key(&name) => {
                bail!("the game ended for {name}: {reason}")
            }
            Ok((name, at, line)) => self.record.add(name, at, line),
            Err(_) => {}
        }
        for (name, instance) in &mut self.playing {
            ensure!(!instance.has_exited(), "{name}'s process stopped");
        }
        Ok(())
    }
}
