//! The command line, and the session that it asks for.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{bail, ensure};
use clap::{Args, Parser, Subcommand, value_parser};
use torchpass::{
    Browser, Config, Identity, Session, TicketError,
    lobby::{LanLobby, NatsConfig, NatsLobby, RoomCode},
};

use crate::{game, relay::RelayOptions};

const MAX_UNITS: i64 = 500_000;
const DEFAULT_TIMEOUT_MS: u64 = 2000;
const MAX_TIMEOUT_MS: u64 = 40_000;
/// Of a listed room's code, and of an unlisted one's.
const CODE_LENGTHS: [usize; 2] = [6, 20];

/// A small game that carries on when its host leaves or crashes.
///
/// With no command, it runs a demo: four bots play, the host leaves, and the next is killed.
#[derive(Parser)]
#[command(name = "arena", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten, next_help_heading = "Options of the demo")]
    pub demo: Tuning,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Play(Box<Start>),
    /// List the games on the local network, or on a NATS server
    List(Service),
}

/// How to get into a game.
#[derive(Subcommand)]
pub enum Start {
    /// Start a game, and print its ticket
    Host(Options),
    /// Join a game
    Join {
        /// What the host printed: a ticket or, with --lan or --lobby, a room code. Spaces, line
        /// breaks, quotes and letter case make no difference
        #[arg(required = true)]
        ticket: Vec<String>,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
pub struct Options {
    /// No screen: a bot plays, and events go to standard output as JSON lines
    #[arg(long)]
    pub bot: bool,
    /// The local address, for example 127.0.0.1:0 [default: any port, on every interface]
    #[arg(long, value_name = "ADDR")]
    pub bind: Option<SocketAddr>,
    /// The player's key, created if missing [default: your own, or a throwaway for a bot]
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Where the internet reaches --bind, if a router forwards its port
    #[arg(long, value_name = "ADDR")]
    pub public_address: Option<SocketAddr>,
    #[command(flatten)]
    pub relay: RelayOptions,
    #[command(flatten)]
    pub service: Service,
    /// Keeps the game out of `list`, with a long room code. Only the first host's choice counts
    #[arg(long)]
    pub unlisted: bool,
    #[command(flatten)]
    pub tuning: Tuning,
}

/// Where games have room codes and are listed.
#[derive(Args)]
#[group(multiple = false)]
pub struct Service {
    /// Room codes and a list of games on the local network, with no server
    #[arg(long)]
    pub lan: bool,
    /// Room codes and a list of games on a NATS server
    #[arg(long, value_name = "URL")]
    pub lobby: Option<String>,
}

#[derive(Args)]
pub struct Tuning {
    /// Wandering units. Only the first host's number counts
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = value_parser!(u32).range(0..=MAX_UNITS))]
    pub units: u32,
    /// Fog of war: each player is sent only what is near. Only the first host's choice counts
    #[arg(long)]
    pub fog: bool,
    /// How long a host may be silent before it is replaced
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_TIMEOUT_MS)]
    #[arg(value_parser = value_parser!(u64).range(100..=MAX_TIMEOUT_MS))]
    pub host_timeout: u64,
}

impl Start {
    pub fn options(&self) -> &Options {
        let (Self::Host(options) | Self::Join { options, .. }) = self;
        options
    }

    /// Hosts, or starts to join.
    pub fn session(&self) -> anyhow::Result<Session> {
        match self {
            Self::Host(options) => options.host(),
            // A ticket that was pasted with spaces in it arrives as several arguments.
            Self::Join { ticket, options } => options.join(&ticket.join(" ")),
        }
    }
}

impl Service {
    pub fn browser(&self) -> anyhow::Result<Browser> {
        Ok(match &self.lobby {
            Some(url) => Browser::new(&game::arena(), NatsLobby::new(NatsConfig::new(url))?),
            None if self.lan => Browser::new(&game::arena(), LanLobby::new()?),
            None => bail!("say where to look: add --lan or --lobby URL"),
        })
    }

    fn add_to(&self, config: Config) -> anyhow::Result<Config> {
        Ok(match &self.lobby {
            Some(url) => config.lobby(NatsLobby::new(NatsConfig::new(url))?),
            None if self.lan => config.lobby(LanLobby::new()?),
            None => config,
        })
    }

    /// The option that chose it, if any did.
    fn argument(&self) -> Option<String> {
        let lobby = self.lobby.as_ref().map(|url| format!("--lobby={url}"));
        lobby.or(self.lan.then(|| "--lan".to_owned()))
    }
}

impl Options {
    /// The options of another player on this machine, who needs their own port and key.
    pub fn for_another_player(&self) -> Vec<String> {
        let timeout = format!("--host-timeout={}", self.tuning.host_timeout);
        let any_port = |address: SocketAddr| SocketAddr::new(address.ip(), 0);
        let bind = self.bind.map(|own| format!("--bind={}", any_port(own)));

        [Some(timeout), bind, self.service.argument()]
            .into_iter()
            .flatten()
            .chain(self.relay.arguments())
            .collect()
    }

    /// What a player elsewhere must add to a ticket or a code, each with a space before it.
    pub fn for_invitation(&self) -> String {
        let timeout = Some(self.tuning.host_timeout).filter(|&it| it != DEFAULT_TIMEOUT_MS);
        let timeout = timeout.map(|it| format!(" --host-timeout {it}"));
        let relay = self.relay.arguments().map(|it| format!(" {it}"));
        // A NATS server is left out: a ticket needs none, and its URL may hold a login.
        let lan = self.service.lan.then(|| " --lan".to_owned());
        lan.into_iter().chain(relay).chain(timeout).collect()
    }

    fn host(&self) -> anyhow::Result<Session> {
        let Tuning { units, fog, .. } = self.tuning;
        let start = if fog { game::host_in_fog } else { game::host };
        Ok(start(self.config()?, units)?)
    }

    fn join(&self, text: &str) -> anyhow::Result<Session> {
        let (ticket, code) = (text.parse(), text.parse::<RoomCode>());
        let is_code = code
            .as_ref()
            .is_ok_and(|code| CODE_LENGTHS.contains(&code.as_str().len()));
        let has_lobby = self.service.argument().is_some();
        if is_code || has_lobby && ticket == Err(TicketError::NotATicket) {
            ensure!(
                has_lobby,
                "this is not a ticket: to join by room code, add --lan or --lobby URL"
            );
            return Ok(Session::join_room(game::arena(), &code?, self.config()?)?);
        }
        Ok(Session::join(game::arena(), &ticket?, self.config()?)?)
    }

    fn config(&self) -> anyhow::Result<Config> {
        let host_timeout = Duration::from_millis(self.tuning.host_timeout);
        let mut config = Config::default().host_timeout(host_timeout);
        if let Some(address) = self.bind {
            config = config.bind(address);
        }
        if let Some(path) = &self.identity {
            config = config.identity(Identity::load_or_create(path)?);
        } else if self.bot {
            config = config.identity(Identity::generate());
        }
        if let Some(address) = self.public_address {
            config = config.public_address(address);
        }
        config = self.relay.add_to(config)?;
        self.service.add_to(config.listed(!self.unlisted))
    }
}
