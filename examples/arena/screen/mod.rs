//! Plays in the terminal.

mod invitation;
mod keys;
mod map;

mod panel;
mod rivals;
mod terminal;
mod view;

use std::{
    io::{self, IsTerminal, Write},
    time::Instant,
};

use anyhow::{Context as _, anyhow, ensure};
use torchpass::{lobby::RoomEvent, prelude::*};

use crate::{
    cli::Start,
    game::{self, Round},
    news::{self, News},
    process::Interrupt,
    relay::Paths,
};
use invitation::Invitation;
use keys::Action;

use rivals::Rivals;
use terminal::Terminal;

/// The session is updated more often than the screen, which keeps pings and pauses short.
const NAP: Duration = Duration::from_millis(4);
const FRAME_TIME: Duration = Duration::from_millis(33);

/// Plays until the game ends. Any end but leaving by choice is an error.
pub fn run(start: &Start) -> anyhow::Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the game needs a terminal: add --bot to play without one"
    );
    let interrupt = Interrupt::catch()?.or_hang_up()?;
    let session = start.session()?;
    let invitation = Invitation::new(start.options());
    // A room's code comes a moment later, as news.
    if let Some(ticket) = session.ticket().filter(|_| !invitation.is_by_code()) {
        writeln!(io::stdout(), "{}", invitation.text(&ticket.to_string()))?;
    }
    let mut app = App {
        session,
        rivals: Rivals::new(start.options()),
        news: News::default(),
        paths: Paths::default(),
        invitation,
        is_showing_ticket: false,
        terminal: Terminal::take_over().context("cannot use the terminal")?,
    };
    app.play(&interrupt)
}

struct App {
    /// First, so that if the terminal fails, dropping the app hands over before anything else.
    session: Session,
    rivals: Rivals,
    news: News,
    paths: Paths,
    invitation: Invitation,
    is_showing_ticket: bool,
    terminal: Terminal,
}

#[torchpass::check]
impl App {
    fn play(&mut self, interrupt: &Interrupt) -> anyhow::Result<()> {
        let mut next_frame = Instant::now();
        loop {
            let events = self.session.update();
            if let Some(Event::Ended { reason, .. }) = events.last() {
                return match reason {
                    EndReason::Left => Ok(()),
                    failure => Err(anyhow!("{failure}{}", news::attempts(&events))),
                };
            }
            self.news.follow_download(&events);
            for event in events.iter().filter(|_| self.invitation.is_by_code()) {
                if let Event::Room(RoomEvent::Entered { code, .. }) = event {
                    let command = self.invitation.command(code.as_str());
                    self.news.add(format!("Others can join with: {command}"));
                }
            }
            let has_relay = self.session.relay().is_some();
            let paths = if has_relay {
                self.paths.changes(&self.session)
            } else {
                Vec::new()
            };
            if let Some(mut cx) = self.session.cx() {
                game::follow(&events, &mut cx);
                self.news.follow_paths(&paths, &cx);
                self.news.follow(&events, &cx);
            }

            let followed = self.rivals.follow(&mut self.session);
            self.news.report(followed);
            if let Some(key) = self.terminal.next_key(NAP) {
                let done = self.act(Action::of(key));
                self.news.report(done);
            }
            if interrupt.has_come() {
                self.session.leave();
            } else if !self.is_showing_ticket && Instant::now() >= next_frame {
                let (session, news) = (&mut self.session, &self.news);
                self.terminal
                    .draw(|frame| view::draw(frame, session, news))?;
                // From the end of the frame, so that a slow terminal leaves time for the game.
                next_frame = Instant::now() + FRAME_TIME;
            }
        }
    }

    fn act(&mut self, action: Option<Action>) -> anyhow::Result<()> {
        if std::mem::take(&mut self.is_showing_ticket) {
            return Ok(self.terminal.clear()?);
        }
        match action {
            None => {}
            Some(Action::Walk(direction)) => game::walk(&mut self.cx()?, direction),
            Some(Action::Coin) => _ = self.cx()?.send(Ref::system(), Round::drop_coin()),
            Some(Action::Ticket) => self.show_ticket()?,
            Some(Action::AddBot) => self.rivals.add(&self.session)?,
            Some(Action::HandOver) => self.rivals.add_host(&mut self.session)?,
            Some(Action::KillHost) => {
                self.rivals.kill_host(&mut self.session)?;
                self.news.add("The host's process was killed");
            }
            Some(Action::PlayOn) => self.session.play_on()?,
            Some(Action::Quit) => self.session.leave(),
        }
        Ok(())
    }

    fn cx(&mut self) -> anyhow::Result<Context<'_>> {
        self.session.cx().context("still joining")
    }

    /// Shows it with no frame around it, so that it can be selected. The game goes on meanwhile.
    fn show_ticket(&mut self) -> anyhow::Result<()> {
        let key = self.invitation.key(&self.session);
        let (kind, key) = key.context("still joining")?;
        self.terminal.copy(&key)?;
        self.terminal.show_text(&format!(
            "The {kind} is on the clipboard, if this terminal allows that. Any key goes back.\r\n{}",
            self.invitation.text(&key)
        ))?;
        self.is_showing_ticket = true;
        Ok(())
    }
}
