//! The network thread's main loop: dials, answers, and keeps one link to each player.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    sync::{Arc, Weak},
    time::Duration,
};

use iroh::{Endpoint, RelayMap, RelayUrl, Watcher, endpoint::Incoming};
use n0_future::{
    task::{AbortOnDropHandle, JoinSet, spawn},
    time::timeout,
};
use tokio::sync::{Notify, Semaphore, mpsc};

use super::{
    carrier, endpoint,
    handshake::{DEADLINE, Line, Rank, Ranker},
    link::{Control, LinkId, Standing},
    relay,
    route::Route,
    wiring::{Report, Wiring},
};
use crate::{
    ids::{Contact, PlayerId},
    net::{Identity, NetError, NetOptions},
};

const MAX_DIALS: usize = 512;

/// Handshakes that callers may have under way. Past the first number they must prove their address.
const UNPROVEN_HANDSHAKES: usize = 32;
const MAX_HANDSHAKES: usize = 256;

/// Past this the oldest stranger goes, so that idle ones cannot keep a player out.
pub(super) const MAX_STRANGERS: usize = 128;

/// Links that the game has yet to hear of.
const MAX_UNREPORTED: usize = 256;

/// How long to wait for the list of this machine's addresses, and for peers to confirm a close.
const SHORT_WAIT: Duration = Duration::from_millis(100);

struct Entry {
    serial: u64,
    rank: Rank,
    control: Control,
}

struct Dial {
    to: Contact,
    /// Heeded only until QUIC's handshake is done, as the peer may rank the connection after that.
    ///
    /// The dial's task holds it, so it also shows when that has ended. In a browser, n0-future 0.3's
    /// `AbortHandle::is_finished` never does.
    call_off: Weak<Notify>,
}

pub(super) struct Switchboard {
    endpoint: Endpoint,
    relays: Vec<RelayUrl>,
    public_address: Option<SocketAddr>,
    suspects: mpsc::Sender<RelayUrl>,
    _relay_monitor: Option<AbortOnDropHandle<()>>,
    route: Route,
    max_message_bytes: usize,
    wiring: Wiring,
    ranker: Arc<Ranker>,
    dials: Vec<Dial>,
    dialling: JoinSet<Option<Line>>,
    answering: JoinSet<Option<Line>>,
    carrying: JoinSet<LinkId>,
    links: BTreeMap<PlayerId, Entry>,
    links_opened: u64,
    unreported: Arc<Semaphore>,
}

impl Switchboard {
    pub(super) async fn bind(
        identity: &Identity,
        options: &NetOptions,
        relays: RelayMap,
        wiring: Wiring,
    ) -> Result<Self, NetError> {
        let endpoint = endpoint::bind(identity, options, &relays).await?;
        let mut address = endpoint.watch_addr();
        if address.get().is_empty() && !endpoint::bound_sockets(&endpoint).is_empty() {
            let _ = timeout(SHORT_WAIT, address.updated()).await;
        }
        let (suspects, suspected) = mpsc::channel(1);
        let monitor = relay::monitor(
            endpoint.clone(),
            relays.clone(),
            suspected,
            wiring.relay.clone(),
        );
        let monitor = (!relays.is_empty()).then(|| AbortOnDropHandle::new(spawn(monitor)));
        let mut switchboard = Self {
            ranker: Arc::new(Ranker::new(endpoint.id())),
            endpoint,
            relays: relays.urls(),
            public_address: options
                .public_address
                .filter(|_| !cfg!(target_family = "wasm")),
            suspects,
            _relay_monitor: monitor,
            route: Route::default(),
            max_message_bytes: options.max_message_bytes,
            wiring,
            dials: Vec::new(),
            dialling: JoinSet::new(),
            answering: JoinSet::new(),
            carrying: JoinSet::new(),
            links: BTreeMap::new(),
            links_opened: 0,
            unreported: Arc::new(Semaphore::new(MAX_UNREPORTED)),
        };
        switchboard.publish_route();
        Ok(switchboard)
    }

    pub(super) async fn run(mut self) {
        let mut address = self.endpoint.watch_addr();
        self.publish_route();
        loop {
            tokio::select! {
                // A finished dial must become a link before the game's next dial is looked at.
                biased;
                Some(ended) = self.dialling.join_next() => self.open(ended.ok().flatten()),
                Some(ended) = self.answering.join_next() => self.open(ended.ok().flatten()),
                Some(Ok(id)) = self.carrying.join_next() => self.forget(id),
                contact = self.wiring.dials.recv() => match contact {
                    Some(contact) => self.dial(contact),
                    None => break,
                },
                Ok(_) = address.updated() => self.publish_route(),
                Some(incoming) = self.endpoint.accept() => self.answer(incoming),
            }
        }
        self.shut_down().await;
    }

    fn publish_route(&mut self) {
        let route = Route::to(&self.endpoint, &self.relays, self.public_address);
        if route != self.route {
            self.wiring.route.send_replace(route.clone());
            self.route = route;
        }
    }

    fn dial(&mut self, contact: Contact) {
        let peer = contact.player();
        self.dials.retain(|dial| dial.call_off.strong_count() > 0);
        // A dial to an old route does not hold up one to a new route.
        let opening = self.dials.iter().any(|dial| dial.to == contact);
        let link = self.links.get(&peer);
        let open = link.is_some_and(|link| link.control.standing() < Standing::Closing);
        if open || opening || self.dials.len() >= MAX_DIALS {
            return;
        }
        let Some(address) = self.route.towards(&contact, &self.relays) else {
            tracing::debug!(%peer, "cannot dial: no address, and no relay that is configured here");
            return;
        };
        let (endpoint, ranker) = (self.endpoint.clone(), Arc::clone(&self.ranker));
        let call_off = Arc::new(Notify::new());
        self.dials.push(Dial {
            to: contact,
            call_off: Arc::downgrade(&call_off),
        });
        self.dialling.spawn(in_time(async move {
            let dialled = tokio::select! {
                biased;
                dialled = endpoint.connect(address, endpoint::ALPN) => dialled,
                () = call_off.notified() => return None,
            };
            let failed = |error: &_| tracing::debug!(%peer, %error, "a dial failed");
            ranker.settle(dialled.inspect_err(failed).ok()?).await
        }));
    }

    fn answer(&mut self, incoming: Incoming) {
        if self.answering.len() >= MAX_HANDSHAKES {
            incoming.refuse();
        } else if self.answering.len() >= UNPROVEN_HANDSHAKES && !incoming.remote_addr_validated() {
            let _ = incoming.retry();
        } else {
            let ranker = Arc::clone(&self.ranker);
            let answer = async move { ranker.settle(incoming.await.ok()?).await };
            self.answering.spawn(in_time(answer));
        }
    }

    fn open(&mut self, line: Option<Line>) {
        let Some(line) = line else { return };
        let (peer, rank) = (line.peer, line.rank);
        let earlier = self.links.get(&peer);
        if earlier.is_some_and(|earlier| !rank.replaces(earlier.rank)) {
            return;
        }
        let Ok(permit) = Arc::clone(&self.unreported).try_acquire_owned() else {
            return;
        };
        let dials = self.dials.iter().filter(|dial| dial.to.player() == peer);
        for call_off in dials.filter_map(|dial| dial.call_off.upgrade()) {
            call_off.notify_one();
        }

        self.links_opened += 1;
        let serial = self.links_opened;
        let id = LinkId { peer, serial };
        let (reports, keep_alive) = (self.wiring.reports.clone(), self.wiring.keep_alive.clone());
        let (link, carry) = carrier::start(
            id,
            line,
            reports,
            keep_alive,
            self.suspects.clone(),
            self.max_message_bytes,
        );
        let control = link.control.clone();
        if let Some(earlier) = self.links.insert(
            peer,
            Entry {
                serial,
                rank,
                control,
            },
        ) {
            earlier.control.advance(Standing::Cut);
        }
        let _ = self.wiring.reports.send(Report::Opened(link, permit));
        self.carrying.spawn(async move {
            carry.await;
            id
        });
        self.limit_strangers();
    }

    fn limit_strangers(&self) {
        let strangers =
            (self.links.values()).filter(|l| l.control.standing() == Standing::Stranger);
        if strangers.clone().count() > MAX_STRANGERS
            && let Some(oldest) = strangers.min_by_key(|link| link.serial)
        {
            oldest.control.advance(Standing::Cut);
        }
    }

    fn forget(&mut self, id: LinkId) {
        if self
            .links
            .get(&id.peer)
            .is_some_and(|link| link.serial == id.serial)
        {
            self.links.remove(&id.peer);
            let _ = self.wiring.reports.send(Report::Closed(id));
        }
    }

    async fn shut_down(mut self) {
        self.dialling.abort_all();
        self.answering.abort_all();
        // The game has closed those that it knew of, and has sent nothing on the rest.
        for link in self.links.values() {
            if link.control.standing() < Standing::Closing {
                link.control.advance(Standing::Cut);
            }
        }
        while self.carrying.join_next().await.is_some() {}
        let endpoint = self.endpoint;
        let _ = timeout(SHORT_WAIT, spawn(async move { endpoint.close().await })).await;
    }
}

async fn in_time(opening: impl Future<Output = Option<Line>>) -> Option<Line> {
    timeout(DEADLINE, opening).await.ok()?
}
