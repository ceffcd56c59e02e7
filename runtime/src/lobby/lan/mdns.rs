//! Carries pages as DNS-SD services, through mdns-sd.

use std::{
    collections::BTreeSet,
    fmt::Display,
    time::{Duration, Instant},
};

use mdns_sd::{
    DaemonStatus, IfKind, Receiver, ServiceDaemon, ServiceEvent, ServiceInfo, TxtProperty,
};

use super::{
    page::{Page, SenderId},
    timing::RECORD_TTL,
};
use crate::lobby::LobbyError;

const SERVICE: &str = "_torchpass._udp.local.";

/// How long the daemon may take to answer. It is a thread of this process.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// mdns-sd puts no limit on its cache, and never evicts an SRV or TXT record that came with no PTR.
const MAX_CACHED_RECORDS: i64 = 8192;
const MAX_TIMERS: i64 = 1 << 20;

/// More than the beats that fit in a second.
const SUBTYPES: u32 = 8;

pub(super) struct Mdns {
    daemon: ServiceDaemon,
    heard: Option<Receiver<ServiceEvent>>,
    published: BTreeSet<(SenderId, u8)>,
}

impl Mdns {
    /// Opens the sockets, and sends no query or record yet.
    pub(super) fn start() -> Result<Self, LobbyError> {
        let mdns = Self {
            daemon: ServiceDaemon::new().map_err(no_multicast)?,
            heard: None,
            published: BTreeSet::new(),
        };
        // IPv6 would say everything twice, to the same machines.
        let disabled = mdns.daemon.disable_interface(IfKind::IPv6);
        disabled.map_err(no_multicast)?;
        mdns.check_sockets().map(|()| mdns)
    }

    fn check_sockets(&self) -> Result<(), LobbyError> {
        let Some(DaemonStatus::Running(state)) = answer(self.daemon.status()) else {
            return Err(no_multicast("the mDNS thread does not answer"));
        };
        if let Some(error) = state.ipv4_socket().bind_error() {
            return Err(no_multicast(error));
        }
        let mut groups = state.enabled_intfs().iter().filter_map(|it| it.ipv4());
        if groups.clone().any(|group| group.is_joined()) {
            return Ok(());
        }
        let error = groups.find_map(|group| group.join_error());
        Err(no_multicast(error.unwrap_or(
            "no network interface is up with an IPv4 address",
        )))
    }

    /// A daemon that has stopped or grown too large should be replaced.
    pub(super) fn is_healthy(&self) -> bool {
        let Some(metrics) = answer(self.daemon.get_metrics()) else {
            return false;
        };
        let cached = metrics.iter().filter(|(key, _)| key.starts_with("cached-"));
        cached.map(|(_, count)| count).sum::<i64>() <= MAX_CACHED_RECORDS
            && metrics.get("timer").is_none_or(|&n| n <= MAX_TIMERS)
    }

    /// The next page that comes before the deadline. The first call starts to ask the network.
    pub(super) fn receive(&mut self, deadline: Instant) -> Option<Page> {
        // mdns-sd ends a subscription that falls behind.
        if self.heard.as_ref().is_none_or(Receiver::is_disconnected) {
            self.heard = self.daemon.browse(SERVICE).ok();
        }
        while Instant::now() < deadline {
            if let ServiceEvent::ServiceResolved(service) =
                self.heard.as_ref()?.recv_deadline(deadline).ok()?
                && let Some(page) = Page::from_txt(|key| service.get_property_val(key)?)
            {
                return Some(page);
            }
        }
        None
    }

    /// A page that cannot be sent is as good as lost, and its turn comes again.
    pub(super) fn publish(&mut self, page: &Page) {
        self.published.insert((page.sender, page.index));
        if let Err(error) = service(page).and_then(|service| self.daemon.register(service)) {
            tracing::debug!(%error, "an mDNS record was not sent");
        }
    }

    /// Withdraws each page that fails `is_current`.
    pub(super) fn retain(&mut self, is_current: impl Fn(SenderId, u8) -> bool) {
        self.published.retain(|&(sender, index)| {
            let name = || format!("{}.{SERVICE}", instance(sender, index));
            is_current(sender, index) || self.daemon.unregister(&name()).is_err()
        });
    }
}

// The daemon's thread would outlive its handle.
impl Drop for Mdns {
    fn drop(&mut self) {
        let deadline = Instant::now() + ANSWER_TIME;
        let mut asked = self.daemon.shutdown();
        while matches!(asked, Err(mdns_sd::Error::Again)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
            asked = self.daemon.shutdown();
        }
        answer(asked);
    }
}

fn answer<T>(asked: mdns_sd::Result<Receiver<T>>) -> Option<T> {
    asked.ok()?.recv_timeout(ANSWER_TIME).ok()
}

fn no_multicast(cause: impl Display) -> LobbyError {
    LobbyError::Setup(format!("it cannot use multicast: {cause}"))
}

fn instance(sender: SenderId, index: u8) -> String {
    format!("{:016x}-{index}", sender.0)
}

fn service(page: &Page) -> mdns_sd::Result<ServiceInfo> {
    // A record is sent once a second at most, so a quick change would go out as a lone TXT record,
    // which every other program on mdns-sd would keep for good. A new subtype brings a PTR along.
    let kind = format!("_{}._sub.{SERVICE}", page.beat % SUBTYPES);
    let name = instance(page.sender, page.index);
    let txt: Vec<_> = page.to_txt().into_iter().map(TxtProperty::from).collect();
    // Nobody dials this host and port: the ticket says where the game is.
    let mut service = ServiceInfo::new(&kind, &name, &format!("{name}.local."), (), 0, txt)?;
    // The names are random, so probing for a conflict would only add a second.
    service.set_requires_probe(false);
    service.set_host_ttl(RECORD_TTL.as_secs() as u32)?;
    service.set_other_ttl(RECORD_TTL.as_secs() as u32)?;
    Ok(service.enable_addr_auto())
}
