//! Bots in processes of their own, so that one person can try migration alone.

use std::{
    process::Stdio,
    sync::{Arc, OnceLock},
    thread,
    time::Instant,
};

use anyhow::{Context as _, bail, ensure};
use torchpass::prelude::*;

use crate::{bot::Line, cli::Options, instance::Instance};

const MAX_RIVALS: usize = 8;
const MAX_LEAVE_WAIT: Duration = Duration::from_secs(3);

/// Dropping it makes them leave.
pub struct Rivals {
    all: Vec<Rival>,
    options: Vec<String>,
}

struct Rival {
    instance: Instance,
    said: Arc<Said>,
    /// Whether it is to be made the host as soon as it is in.
    awaits_role: bool,
}

#[derive(Default)]
struct Said {
    id: OnceLock<PlayerId>,
    end_reason: OnceLock<String>,
}

#[torchpass::check]
impl Rivals {
    pub fn new(options: &Options) -> Self {
        Self {
            all: Vec::new(),
            options: options.for_another_player(),
        }
    }

    pub fn add(&mut self, session: &Session) -> anyhow::Result<()> {
        self.start(session, false)
    }

    /// Starts a bot, to which `follow` will hand over.
    pub fn add_host(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let is_ours = session.is_host() || self.find_host(session).is_some();
        ensure!(is_ours, "only the host can hand over");
        let is_busy = self.all.iter().any(|rival| rival.awaits_role);
        ensure!(!is_busy, "a new host is on its way already");
        self.start(session, true)
    }

    pub fn kill_host(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let host = self.find_host(session);
        let host = host.context("you can kill only a host that you started, with h")?;
        self.all.remove(host);
        Ok(())
    }

    /// Hands over once the bot that is to host is in, and reports any bot that has stopped.
    pub fn follow(&mut self, session: &mut Session) -> anyhow::Result<()> {
        if let Some(stopped) = self.all.iter_mut().position(|r| r.instance.has_exited()) {
            let said = self.all.remove(stopped).said;
            let reason = said
                .end_reason
                .get()
                .map_or("it was killed", String::as_str);
            bail!("a bot stopped: {reason}");
        }
        let Some(heir) = self.all.iter_mut().find(|rival| rival.awaits_role) else {
            return Ok(());
        };
        let Some(&id) = heir.said.id.get() else {
            return Ok(());
        };
        heir.awaits_role = false;
        match self.find_host(session) {
            Some(host) => self.all[host].instance.tell(&format!("hand-over {id}"))?,
            None => session.hand_over(Some(id))?,
        }
        Ok(())
    }

    fn start(&mut self, session: &Session, awaits_role: bool) -> anyhow::Result<()> {
        ensure!(self.all.len() < MAX_RIVALS, "{MAX_RIVALS} bots are enough");
        let ticket = session.ticket().context("still joining")?;
        let mut arguments = vec!["join".to_owned(), ticket.to_string()];
        arguments.extend(self.options.clone());

        let said = Arc::<Said>::default();
        let heard = Arc::clone(&said);
        let instance = Instance::start(&arguments, Stdio::null(), move |line| match line {
            Line::Tick(tick) => _ = heard.id.set(tick.me),
            Line::Ended { reason } => _ = heard.end_reason.set(reason),
            _ => {}
        });
        self.all.push(Rival {
            instance: instance.context("cannot start a bot")?,
            said,
            awaits_role,
        });
        Ok(())
    }

    fn find_host(&self, session: &mut Session) -> Option<usize> {
        let host = session.cx()?.host();
        let mut ids = self.all.iter().map(|rival| rival.said.id.get());
        ids.position(|id| id == Some(&host))
    }
}

impl Drop for Rivals {
    fn drop(&mut self) {
        let deadline = Instant::now() + MAX_LEAVE_WAIT;
        // One at a time, since one of them may have to hand over to another.
        for Rival { instance, .. } in &mut self.all {
            let _ = instance.tell("leave");
            while !instance.has_exited() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
