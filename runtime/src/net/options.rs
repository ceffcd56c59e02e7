use std::net::SocketAddr;

/// The relays through which players behind NAT find each other.
///
/// Give every player the same list: a relay that a ticket or another player names is used only if
/// it is here too. A relay forwards encrypted packets, and cannot read the game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relays {
    /// None. Players must reach each other directly, as on a LAN, and no third party is contacted.
    #[default]
    None,
    /// The URLs of the game's own iroh relays. Players move to a direct path if they can punch one,
    /// and stay on the relay if not.
    Own(Vec<String>),
    /// The same, but never a direct path, so that players do not learn each other's IP addresses.
    OwnOnly(Vec<String>),
    /// The public relays run by the makers of iroh: rate-limited, and meant for development.
    Public,
}

/// How to start the built-in transport.
#[cfg_attr(
    not(feature = "quic"),
    expect(dead_code, reason = "only QUIC reads it")
)]
#[derive(Default)]
pub(crate) struct NetOptions {
    pub(crate) bind: Option<SocketAddr>,
    pub(crate) public_address: Option<SocketAddr>,
    pub(crate) relays: Relays,
    /// In PEM.
    pub(crate) relay_roots: Option<Vec<u8>>,
    pub(crate) relay_token: Option<String>,
    pub(crate) max_message_bytes: usize,
}

/// Why the network could not be started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// Another program, or another session, has the port.
    #[error("port {} is in use: close the program that has it, or bind port 0 for any free one", .0.port())]
    PortInUse(SocketAddr),
    /// No interface of this machine has the address.
    #[error("{} is not an address of this machine: bind 0.0.0.0 to listen on all of them", .0.ip())]
    AddressNotAvailable(SocketAddr),
    /// The system does not let this program use the port.
    #[error("this program may not listen on {0}: try a port above 1023")]
    PortForbidden(SocketAddr),
    /// This text in [`Relays`] is not an HTTP or HTTPS URL.
    #[error("\"{0}\" is not a relay URL: write it like https://relay.example.com")]
    BadRelayUrl(String),
    /// [`Relays::Own`] or [`Relays::OwnOnly`] has an empty list.
    #[error("the list of relays is empty: name one, or use Relays::None")]
    NoRelays,
    /// This is a browser, which has no other way to a player than a relay, and the game has none.
    #[error(
        "a browser plays only through a relay: give `Config::relays` one, or use `Config::offline`"
    )]
    BrowserNeedsRelay,
    /// [`Config::relay_root_certificates`](crate::Config::relay_root_certificates) was given something else.
    #[error(
        "the relay's root certificates cannot be read: give the whole of a PEM file, with its lines as they were written"
    )]
    BadRootCertificates,
    /// The crate was built without its `quic` feature, and the game gave no transport of its own.
    #[error(
        "this build has no transport: turn on torchpass's `quic` feature, supply your own, or use `Config::offline`"
    )]
    NoTransport,
    /// No [identity](crate::Config::identity) was given, and the default one could not be read or made.
    #[error("{0}")]
    DefaultIdentity(String),
    /// The system refused something else, such as a thread or a socket.
    #[error("the network could not be started: {0}")]
    System(String),
}
