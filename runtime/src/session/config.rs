use std::{fmt, net::SocketAddr, ops::RangeInclusive, time::Duration};

use unicode_normalization::UnicodeNormalization;

use super::start_error::StartError;
use crate::{
    codec::Limits,
    lobby::Lobby,
    membership::{Election, Settings},
    net::{Identity, KeySource, NetError, NetOptions, OfflineTransport, Relays, Transport},
    replica::Snapshot,
};

pub(super) const PLAYER_LIMITS: RangeInclusive<u32> = 1..=256;
/// The furthest that a session looks back or ahead, since it keeps all that lies between.
const MAX_LOOK: Duration = Duration::from_secs(5);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

type WrapTransport = Box<dyn FnOnce(Box<dyn Transport>) -> Box<dyn Transport> + Send>;

/// How a session plays. The default suits a game on a local network, and contacts no third party.
///
/// The first host's `migrate`, `max_players`, `password`, `rejoin_window` and the length of an input's step
/// hold for the whole game. Give every player the same timeouts and tick rate, since any of them may come to host.
#[must_use]
pub struct Config {
    pub(super) settings: Settings,

    pub(super) seed: Option<u64>,
    identity: Option<Identity>,
    net: NetOptions,
    transport: Option<Box<dyn Transport>>,
    wrap_transport: Option<WrapTransport>,
    pub(super) lobby: Option<Box<dyn Lobby>>,
    pub(super) is_listed: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            seed: None,
            identity: None,
            net: NetOptions::default(),
            transport: None,
            wrap_transport: None,
            lobby: None,
            is_listed: true,
        }
    }
}

impl Config {
    /// Ticks a second, and steps of input, from 1 to 1,000. The default is 30.
    pub fn tick_rate(mut self, per_second: u32) -> Self {
        self.settings.tick_rate = per_second;
        self
    }

    /// Whether another player takes over when the host goes, as they do by default. If not, the
    /// game ends for everyone.
    pub fn migrate(mut self, migrate: bool) -> Self {
        self.settings.migrate = migrate;
        self
    }

    /// Makes this player's game take each step of a migration itself, starting at
    /// [`Event::HostElected`](crate::Event::HostElected). Off by default.
    pub fn manual_migration(mut self, manual: bool) -> Self {
        self.settings.manual = manual;
        self
    }

    /// How this player, as host, ranks the next hosts.
    pub fn election(mut self, election: Election) -> Self {
        self.settings.election = election;
        self
    }

    /// How many of the next hosts are sent hidden and private fields. The default is 2.
    pub fn heirs(mut self, heirs: usize) -> Self {
        self.settings.heirs = heirs;
        self
    }

    /// The most players at once, the host included, from 1 to 256. The default is 64.
    pub fn max_players(mut self, players: u32) -> Self {
        self.settings.max_players = players;
        self
    }

    /// A password that players need as well as the ticket. No ticket or lobby holds it, and it never travels.
    /// A game takes 30 wrong guesses, and then one every 5 s. An empty one is none, and spaces at its ends are dropped.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        let password = String::from_iter(password.into().trim().nfc());
        self.settings.password = Some(password).filter(|it| !it.is_empty());
        self
    }

    /// How long a host may be silent before it is replaced. The default is 2 s.
    pub fn host_timeout(mut self, timeout: Duration) -> Self {
        self.settings.host_timeout = timeout;
        self
    }

    /// How long a living host may go without an update before it is replaced. The default is 15 s.
    pub fn stall_timeout(mut self, timeout: Duration) -> Self {
        self.settings.stall_timeout = timeout;
        self
    }

    /// How long a silent player keeps their seat. The default is 10 s.
    pub fn player_timeout(mut self, timeout: Duration) -> Self {
        self.settings.player_timeout = timeout;
        self
    }

    /// How long players who find no majority wait before one hosts anyway. The default is 5 s.
    pub fn minority_grace(mut self, grace: Duration) -> Self {
        self.settings.minority_grace = grace;
        self
    }

    /// In manual mode, how long this player's game has to take the role before it is passed over.
    /// The default is 5 s.
    pub fn claim_timeout(mut self, timeout: Duration) -> Self {
        self.settings.claim_timeout = timeout;
        self
    }

    /// How long a join goes on with no answer from anyone. The default is 8 s.
    pub fn join_timeout(mut self, timeout: Duration) -> Self {
        self.settings.join_timeout = timeout;
        self
    }

    /// How long a [stranded](crate::Event::Stranded) player waits. Then it hosts if it holds the whole
    /// game, and otherwise ends. The default is 5 minutes.
    pub fn stranded_timeout(mut self, timeout: Duration) -> Self {
        self.settings.stranded_timeout = timeout;
        self
    }

    /// How long a player's state waits for them to come back. By default there is no limit.
    pub fn rejoin_window(mut self, window: Duration) -> Self {
        self.settings.rejoin_window = window;
        self
    }

    /// How often the host runs `on_before_capture`. The default is 1 s.
    pub fn capture_interval(mut self, interval: Duration) -> Self {
        self.settings.capture_interval = interval;
        self
    }

    /// How far back this player, as host, looks to see what another saw when they gave an input. An older
    /// input still moves them, but is [shown](crate::Context::seen) nothing to hit. The default is 300 ms,
    /// and the most is 5 s.
    pub fn max_rewind(mut self, span: Duration) -> Self {
        self.settings.max_rewind = span;
        self
    }

    /// How far this player's own objects run ahead of the host's word before they hold still, from 100 ms
    /// to 5 s. A host gives a player who is silent for so long the default input. The default is 1 s.
    pub fn max_prediction(mut self, span: Duration) -> Self {
        self.settings.max_prediction = span;
        self
    }

    /// The most that this player sends as host, in bytes a second over all its links, headers
    /// included, and at least 8,000. Heartbeats are sent whatever it says, about 2,000 a second for each
    /// player. By default it finds out what each link carries, and uses all of it if need be.
    pub fn uplink(mut self, bytes_per_second: u64) -> Self {
        self.settings.uplink = Some(bytes_per_second);
        self
    }

    /// What one message from a peer may cost to decode.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// This player's key. By default it is one that is kept for this game in the user's data folder,
    /// and the next free one for a second program. [`Identity::generate`] makes a throwaway.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = Some(identity);
        self
    }

    /// The local address to listen on. By default it is any port, on every interface. `[::]:PORT` is that
    /// port for both IPv6 and IPv4.
    pub fn bind(mut self, address: SocketAddr) -> Self {
        self.net.bind = Some(address);
        self
    }

    /// Where the internet reaches the port that this player [binds](Self::bind), if the machine cannot see that
    /// itself: a router's forwarded port, or a cloud machine's address. It goes first in tickets. With no `bind`,
    /// the player listens on the same port.
    pub fn public_address(mut self, address: SocketAddr) -> Self {
        self.net.public_address = Some(address);
        self
    }

    /// The relays through which players behind NAT reach each other. By default there are none.
    pub fn relays(mut self, relays: Relays) -> Self {
        self.net.relays = relays;
        self
    }

    /// Trusts the authorities in the contents of this PEM file for the game's own relays, beside the public ones.
    pub fn relay_root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.net.relay_roots = Some(pem.into());
        self
    }

    /// What this player shows the game's own relays, if they are closed to others.
    pub fn relay_token(mut self, token: impl Into<String>) -> Self {
        // A token that was read from a file ends in a line break.
        self.net.relay_token = Some(token.into().trim().to_owned());
        self
    }

    /// Gives the game a room, with a code to [join](crate::Session::join_room) by. Anyone who can
    /// read the room can join, unless there is a [`password`](Self::password).
    pub fn lobby(mut self, lobby: impl Lobby) -> Self {
        self.lobby = Some(Box::new(lobby));
        self
    }

    /// Whether a [`Browser`](crate::Browser) finds the room that this player opens, as it does by
    /// default. An unlisted room has a code of 20 characters, without which the built-in lobbies show nothing of it.
    pub fn listed(mut self, listed: bool) -> Self {
        self.is_listed = listed;
        self
    }

    /// Plays over the game's own transport, which says who the player is. `identity` is then refused,
    /// and `bind` and `relays` are unused.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transport = Some(Box::new(transport));
        self
    }

    /// Plays alone, with no socket and no thread. It needs no `quic` feature.
    ///
    /// The player is the one who would play online, so a saved game moves freely between the two. There
    /// is no ticket. Joining, a `lobby` and a `transport` are refused, and `bind` and `relays` are unused.
    pub fn offline(mut self) -> Self {
        self.settings.offline = true;
        self
    }

    /// Makes ids and the ticket's secret repeatable, for tests. Anyone who guesses the seed can
    /// join, and a player who restarts needs another seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    pub(super) fn check(&self) -> Result<(), StartError> {
        let require = |holds: bool, setting, range| {
            if holds {
                Ok(())
            } else {
                Err(StartError::Setting { setting, range })
            }
        };
        let s = &self.settings;
        require(
            (1..=1000).contains(&s.tick_rate),
            "tick_rate",
            "from 1 to 1,000",
        )?;
        require(
            PLAYER_LIMITS.contains(&s.max_players),
            "max_players",
            "from 1 to 256",
        )?;
        require(
            self.identity.is_none() || self.transport.is_none(),
            "identity",
            "left unset with `Config::transport`, which has a key of its own",
        )?;
        let unset_offline = "left unset with `Config::offline`, which reaches nobody";
        require(!s.offline || self.lobby.is_none(), "lobby", unset_offline)?;
        require(
            !s.offline || self.transport.is_none(),
            "transport",
            unset_offline,
        )?;
        require(
            s.uplink.is_none_or(|rate| rate >= 8000),
            "uplink",
            "at least 8,000 bytes a second",
        )?;
        let NetOptions {
            public_address,
            relays,
            relay_token,
            ..
        } = &self.net;
        require(
            public_address.is_none_or(|it| it.port() != 0 && !it.ip().is_unspecified()),
            "public_address",
            "an address and a port that others can dial",
        )?;
        require(
            public_address.is_none() || !matches!(relays, Relays::OwnOnly(_)),
            "public_address",
            "left unset with `Relays::OwnOnly`, which hides addresses",
        )?;
        require(
            relay_token.is_none() || *relays != Relays::Public,
            "relay_token",
            "left unset with `Relays::Public`, whose relays are not yours",
        )?;
        require(
            relay_token
                .as_ref()
                .is_none_or(|it| it.bytes().all(|byte| matches!(byte, b' '..=b'~'))),
            "relay_token",
            "one line of ASCII",
        )?;
        require(s.heirs <= 256, "heirs", "at most 256")?;
        require(s.max_rewind <= MAX_LOOK, "max_rewind", "at most 5 s")?;
        require(
            (Duration::from_millis(100)..=MAX_LOOK).contains(&s.max_prediction),
            "max_prediction",
            "from 100 ms to 5 s",
        )?;
        let Limits {
            max_message_bytes,
            max_depth,
            max_memory_bytes,
        } = s.limits;
        require(
            max_message_bytes.min(max_memory_bytes) >= 64 << 10
                && (16..=Limits::DEEPEST).contains(&max_depth),
            "limits",
            "at least 64 KiB in both sizes, and from 16 to 1,024 in depth",
        )?;
        let timeouts = [
            ("host_timeout", s.host_timeout),
            ("stall_timeout", s.stall_timeout),
            ("player_timeout", s.player_timeout),
            ("minority_grace", s.minority_grace),
            ("claim_timeout", s.claim_timeout),
            ("join_timeout", s.join_timeout),
            ("stranded_timeout", s.stranded_timeout),
        ];
        timeouts.into_iter().try_for_each(|(setting, timeout)| {
            let is_sane = (Duration::from_millis(100)..=MAX_TIMEOUT).contains(&timeout);
            require(is_sane, setting, "from 100 ms to a day")
        })
    }

    pub(crate) fn wrap_transport(mut self, wrap: WrapTransport) -> Self {
        self.wrap_transport = Some(wrap);
        self
    }

    pub(super) fn open_transport(
        &mut self,
        game: &str,
        saved: Option<&Snapshot>,
    ) -> Result<Box<dyn Transport>, NetError> {
        let transport = self.open_bare_transport(game, saved)?;
        Ok(match self.wrap_transport.take() {
            Some(wrap) => wrap(transport),
            None => transport,
        })
    }

    fn open_bare_transport(
        &mut self,
        game: &str,
        saved: Option<&Snapshot>,
    ) -> Result<Box<dyn Transport>, NetError> {
        if let Some(transport) = self.transport.take() {
            return Ok(transport);
        }
        let key = match self.identity.take() {
            Some(identity) => KeySource::Given(identity),
            None => KeySource::Kept {
                game: game.to_owned(),
                players: saved.map(Snapshot::players).unwrap_or_default(),
            },
        };
        if self.settings.offline {
            return Ok(Box::new(OfflineTransport::open(key)?));
        }
        crate::net::open(
            key,
            NetOptions {
                max_message_bytes: self.settings.limits.max_message_bytes,
                ..std::mem::take(&mut self.net)
            },
        )
    }
}

// Written out to leave the password and the seed out.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("tick_rate", &self.settings.tick_rate)
            .field("migrate", &self.settings.migrate)
            .field("election", &self.settings.election)
            .field("host_timeout", &self.settings.host_timeout)
            .field("offline", &self.settings.offline)
            .field("bind", &self.net.bind)
            .finish_non_exhaustive()
    }
}
