use std::{sync::Arc, time::Duration};

use crate::{
    ids::{Contact, PlayerId},
    membership::Delivery,
};

/// Carries messages between players, and proves who sent each.
///
/// The session polls it from [`update`](crate::Session::update), so no method may block. There is
/// at most one link to each player. Every queue in an implementation needs a bound: close a link
/// rather than let it grow.
pub trait Transport: Send + 'static {
    /// This player, and how others reach it. The route may change; the key may not.
    fn contact(&self) -> Contact;

    /// Starts to open a link, unless one is open or opening. Failure is silent, and takes a few
    /// seconds at most: the session dials again.
    fn dial(&mut self, peer: &Contact);

    /// Sends a message, or drops it if there is no link.
    fn send(&mut self, peer: PlayerId, delivery: Delivery, message: Arc<[u8]>);

    /// The next thing that happened, if any.
    fn poll(&mut self) -> Option<TransportEvent>;

    /// Closes a link, after a short try at delivering its reliable messages. Nothing more is
    /// reported from that link.
    fn close(&mut self, peer: PlayerId);

    /// Closes every link in the same way, and takes no new ones. Dropping the transport may wait a
    /// bounded time for this to finish.
    fn shut_down(&mut self);

    /// From now on, sends `message` unreliably on each link that has sent nothing for `interval`.
    ///
    /// This must go on while the game's thread is busy, so that a long frame is not a crash.
    fn keep_alive(&mut self, message: Arc<[u8]>, interval: Duration);

    /// Says that `peer` has shown the game's secret. Until then a transport should spend little on
    /// it, and may refuse its messages over [`Delivery::MAX_STRANGER_BYTES`].
    fn trust(&mut self, peer: PlayerId) {
        let _ = peer;
    }

    /// This machine's clock, from any start. It never goes back, and it counts through sleep.
    fn now(&self) -> Duration;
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
}
