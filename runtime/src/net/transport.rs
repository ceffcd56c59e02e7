use std::{sync::Arc, time::Duration};

use super::status::{LinkPath, RelayStatus};
use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
};

/// Carries messages between players, and proves who sent each.
///
/// One ordered lane of small messages to each player is enough. Unless a transport says that it
/// [carries bulk](TransportCapabilities::bulk), the session splits and paces what is large, and sends its
/// heartbeats ahead of that. [`check_transport`](crate::sim::check_transport) tests an implementation.
///
/// - **No method blocks.** All are called from the thread that [updates](crate::Session::update) the
///   session, which polls until there is nothing more.
/// - **Keys are proved.** The player in an event is [`PlayerKey::player`](crate::PlayerKey::player) of a key
///   that the other end is known to hold. Nobody else can read or alter a link's messages. Passwords,
///   bans and hidden state rest on this.
/// - **Anyone may call.** Take every link: the session asks for the game's secret, and closes those that
///   lack it. Any player may need a link to any other, not only to the host.
/// - **There is at most one link to each player.** If both dial at once, both must keep the same one. If a
///   player's program has restarted, its new link replaces the old, though that seems to live.
/// - **A message keeps its bounds,** and belongs to one link: it is reported after that link's
///   [`Connected`](TransportEvent::Connected), and never after a later one.
/// - **Reliable messages have no gaps.** If one cannot be queued or delivered, close the link and report
///   [`Disconnected`](TransportEvent::Disconnected). Every queue needs such a bound.
/// - **Unreliable ones may be dropped,** or sent as reliable ones by a transport that has no other kind.
/// - **A dead peer need not be noticed.** The session has timeouts of its own, and closes the link.
pub trait Transport: Send + 'static {
    /// What it can do beyond the least. This never changes.
    fn capabilities(&self) -> TransportCapabilities {
        TransportCapabilities::NONE
    }

    /// This player, and how others reach it. The route may change; the key may not. The route has at
    /// most [`Contact::MAX_ROUTE_BYTES`].
    fn contact(&self) -> Contact;

    /// Starts to open a link, unless one is open or opening. Failure is silent, and takes a few
    /// seconds at most: the session dials again. The route comes from another player, and may be any bytes.
    fn dial(&mut self, peer: &Contact);

    /// Sends a message on the link that [`poll`](Self::poll) last reported, or drops it if that is gone. It is never empty.
    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>);

    /// The next thing that happened, if any.
    fn poll(&mut self) -> Option<TransportEvent>;

    /// Closes a link, if there is one, after a short try at delivering its reliable messages. Nothing more
    /// is reported from that link. The other end is told, and either may dial again.
    fn close(&mut self, peer: PlayerId);

    /// Closes every link in the same way, and takes no new ones. Dropping the transport may wait a
    /// bounded time for this to finish.
    fn shut_down(&mut self);

    /// From now on, sends `message` unreliably on each link that has sent nothing for `interval`. Needs
    /// [`TransportCapabilities::keep_alive`].
    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration) {
        let _ = (message, interval);
    }

    /// Says that `peer` has shown the game's secret. Until then a transport should spend little on
    /// it, and may hold back its messages over [`Delivery::MAX_STRANGER_BYTES`].
    fn trust(&mut self, peer: PlayerId) {
        let _ = peer;
    }

    /// The way that messages to `peer` take now, if there is a link and the transport knows.
    fn path(&self, peer: PlayerId) -> Option<LinkPath> {
        let _ = peer;
        None
    }

    /// Whether `peer` is on this machine's own network. A game with [views](crate::View) keeps an heir elsewhere if it can.
    fn is_nearby(&self, peer: PlayerId) -> bool {
        let _ = peer;
        false
    }

    /// Where a dial to `peer` looks, in words for a player whose join has failed.
    fn describe_dial(&self, peer: &Contact) -> Option<String> {
        let _ = peer;
        None
    }

    /// This machine's clock, from any start. It never goes back, is good to a millisecond or so,
    /// and should count through sleep.
    fn now(&self) -> Duration;
}

/// What a [`Transport`] can do beyond the least.
///
/// Start from [`ALL`](Self::ALL) or [`NONE`](Self::NONE), and set the fields that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransportCapabilities {
    /// Reliable messages may be of any size, and unreliable ones do not wait behind them.
    ///
    /// Without this, no message is over [`Delivery::MAX_UNRELIABLE_BYTES`], and a link needs room for
    /// [`LANE_BYTES`](Self::LANE_BYTES) of them.
    pub bulk: bool,
    /// Keep-alives leave while the game's thread is busy, or the other end reports
    /// [`Heard`](TransportEvent::Heard) without them.
    ///
    /// Without this, a frame longer than [`host_timeout`](crate::Config::host_timeout) costs a host its role.
    pub keep_alive: bool,
}

impl TransportCapabilities {
    /// Both of the above.
    pub const ALL: Self = Self {
        bulk: true,
        keep_alive: true,
    };
    /// One lane of small messages, on the game's thread.
    pub const NONE: Self = Self {
        bulk: false,
        keep_alive: false,
    };
    /// The most of its split messages that a session has on their way to one player.
    pub const LANE_BYTES: usize = 256 << 10;
}

/// What a [`Transport`] reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TransportEvent {
    /// A link opened, whichever end dialled. It replaces any earlier link to that player, whose
    /// messages may be lost and are not reported after this.
    Connected(PlayerId),
    /// A message arrived.
    Message(PlayerId, Arc<[u8]>),
    /// The player is alive, though no message has come, as when the transport's own packets show it. A
    /// transport need not report this.
    Heard(PlayerId),
    /// The link closed, and not by this end's [`Transport::close`].
    Disconnected(PlayerId),
    /// [`Transport::contact`] has a new route.
    ContactChanged,
    /// This player's relay was reached, or has failed. After a failure the session waits longer for those
    /// whose [path](Transport::path) was relayed. A transport need not report this.
    RelayChanged(RelayStatus),
    /// This player's key has passed to another program, so the session ends. A transport need not report this.
    Replaced,
}
