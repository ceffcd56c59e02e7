//! What this transport puts in a [`Contact`], and how much of another player's it believes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use iroh::{Endpoint, EndpointAddr, EndpointId, RelayUrl, TransportAddr};
use serde::{Deserialize, Serialize};

use super::{endpoint::bound_sockets, relay};
use crate::ids::Contact;

// Few, since a ticket holds several routes. iroh trades the full lists once connected.
const MAX_IPV4: usize = 4;
const MAX_IPV6: usize = 2;
const MAX_SOCKETS: usize = MAX_IPV4 + MAX_IPV6 + 1;
const MAX_RELAYS: usize = 4;

/// Names a relay to those who have it configured, and to nobody else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct RelayMark([u8; 4]);

impl RelayMark {
    fn of(url: &RelayUrl) -> Self {
        let [a, b, c, d, ..] = *blake3::hash(url.as_str().as_bytes()).as_bytes();
        Self([a, b, c, d])
    }
}

/// Part of a ticket, so its encoding is fixed. Later versions may append to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Route {
    sockets: Vec<SocketAddr>,
    relays: Vec<RelayMark>,
}

impl Route {
    /// The route to a player who is known only to be at one of `relays`.
    pub(super) fn through<'a>(relays: impl IntoIterator<Item = &'a RelayUrl>) -> Self {
        Self {
            sockets: Vec::new(),
            relays: relays
                .into_iter()
                .take(MAX_RELAYS)
                .map(RelayMark::of)
                .collect(),
        }
    }

    /// The route to `endpoint`, as far as it is known yet.
    pub(super) fn to(endpoint: &Endpoint, relays: &[RelayUrl], public: Option<SocketAddr>) -> Self {
        let address = endpoint.addr();
        let mut found: Vec<SocketAddr> = address
            .ip_addrs()
            .copied()
            .filter(|&it| Some(it) != public)
            .collect();
        found.retain(|socket| is_unicast(socket) && !socket.ip().is_loopback());
        let usual = default_route_ips();
        found.sort_by_key(|socket| (!usual.contains(&socket.ip()), remoteness(socket.ip())));
        found.splice(..0, public);
        let v4 = found.iter().filter(|s| s.is_ipv4()).take(MAX_IPV4);
        let v6 = found.iter().filter(|s| s.is_ipv6()).take(MAX_IPV6);
        let bound = bound_sockets(endpoint).into_iter();
        let loopback = bound.filter_map(as_loopback).min();

        // Until the nearest relay has been picked, it could be any of them.
        let mut home: Vec<&RelayUrl> = address.relay_urls().collect();
        if home.is_empty() {
            home.extend(relays);
        }
        Self {
            sockets: v4.chain(v6).copied().chain(loopback).collect(),
            ..Self::through(home)
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("postcard carries addresses and lists")
    }

    /// Where the player at this route should look for `peer`, if anywhere.
    pub(super) fn towards(&self, peer: &Contact, relays: &[RelayUrl]) -> Option<EndpointAddr> {
        let id = EndpointId::from_bytes(peer.key().as_bytes()).ok()?;
        let route: Self = postcard::from_bytes(peer.route()).ok()?;

        // Whoever answers first with the wrong key fails the whole dial. With a fixed port, our own
        // addresses and another machine's loopback would do just that.
        let nearby = self.may_share_machine_with(&route);
        let sockets = (route.sockets.iter().take(MAX_SOCKETS))
            .filter(|_| !cfg!(target_family = "wasm"))
            .filter(|socket| is_unicast(socket) && !self.sockets.contains(socket))
            .filter(|socket| nearby || !socket.ip().is_loopback())
            .map(|&socket| TransportAddr::Ip(socket));
        // Ours too, since they may have moved to it when theirs died. Not all: iroh holds up every relay's
        // packets behind those for one that is dead.
        let is_theirs = |url: &RelayUrl| route.relays.contains(&RelayMark::of(url));
        let is_ours = |url: &RelayUrl| self.relays == [RelayMark::of(url)];
        let shares_any = relays.iter().any(is_theirs);
        let relays = (relays.iter())
            .filter(|url| is_theirs(url) || shares_any && is_ours(url))
            .map(|url| TransportAddr::Relay(url.clone()));
        let address = EndpointAddr::from_parts(id, sockets.chain(relays));
        (!address.is_empty()).then_some(address)
    }

    /// Where [`towards`](Self::towards) looks, in words.
    pub(super) fn describe(&self, peer: &Contact, relays: &[RelayUrl]) -> String {
        let address = self.towards(peer, relays);
        let sockets = address
            .iter()
            .flat_map(EndpointAddr::ip_addrs)
            .map(ToString::to_string);
        let through = Vec::from_iter(
            address
                .iter()
                .flat_map(EndpointAddr::relay_urls)
                .map(relay::name),
        );
        let direct = match Vec::from_iter(sockets).join(", ") {
            _ if cfg!(target_family = "wasm") => "a browser has no direct path".to_owned(),
            none if none.is_empty() => "no address to dial".to_owned(),
            sockets => format!("no answer at {sockets}"),
        };
        let theirs = postcard::from_bytes::<Self>(peer.route()).unwrap_or_default();
        if !through.is_empty() {
            format!("{direct}, and no answer through {}", through.join(", "))
        } else if theirs.relays.is_empty() {
            format!(
                "{direct}, and they have no relay, which a player in a browser or behind NAT needs"
            )
        } else {
            format!("{direct}, and their relay is not in this player's list")
        }
    }

    fn may_share_machine_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.outer_ips(), other.outer_ips());
        ours.is_empty() || theirs.is_empty() || ours.iter().any(|ip| theirs.contains(ip))
    }

    fn outer_ips(&self) -> Vec<IpAddr> {
        let ips = self.sockets.iter().map(SocketAddr::ip);
        ips.filter(|ip| !ip.is_loopback()).collect()
    }
}

fn as_loopback(bound: SocketAddr) -> Option<SocketAddr> {
    let ip = match bound.ip() {
        ip if ip.is_loopback() => ip,
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        _ => return None,
    };
    Some(SocketAddr::new(ip, bound.port()))
}

fn is_unicast(socket: &SocketAddr) -> bool {
    let ip = socket.ip().to_canonical();
    socket.port() != 0 && !ip.is_unspecified() && !ip.is_multicast() && ip != Ipv4Addr::BROADCAST
}

/// The addresses that this machine reaches the internet from. To connect a UDP socket only asks the
/// routing table, and sends nothing.
fn default_route_ips() -> Vec<IpAddr> {
    // The far addresses are those kept for documentation, to which only a default route leads.
    let from = |(any, far)| {
        let socket = UdpSocket::bind(any).ok()?;
        socket.connect(far).ok()?;
        Some(socket.local_addr().ok()?.ip())
    };
    let families = [("0.0.0.0:0", "192.0.2.1:9"), ("[::]:0", "[2001:db8::1]:9")];
    families.into_iter().filter_map(from).collect()
}

/// How unlikely another player is to reach this address.
fn remoteness(ip: IpAddr) -> u8 {
    match ip {
        // Container bridges are numbered from 172.17.
        IpAddr::V4(ip) if ip.is_link_local() || ip.is_private() && ip.octets()[0] == 172 => 2,
        IpAddr::V4(ip) => ip.is_private().into(),
        IpAddr::V6(ip) => (ip.is_unique_local() || ip.is_unicast_link_local()).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::Identity;

    fn route(sockets: &[&str], relays: &[RelayUrl]) -> Route {
        Route {
            sockets: sockets.iter().map(|text| text.parse().unwrap()).collect(),
            relays: relays.iter().map(RelayMark::of).collect(),
        }
    }

    fn tried(from: &Route, to: &Route, configured: &[RelayUrl]) -> Vec<String> {
        let peer = Contact::new(Identity::generate().key(), to.encode());
        let addresses = from.towards(&peer, configured).into_iter();
        addresses
            .flat_map(|a| a.addrs)
            .map(|a| a.to_string())
            .collect()
    }

    #[test]
    fn the_encoding_is_pinned() {
        let route = route(
            &["192.0.2.1:300"],
            &["https://relay.example".parse().unwrap()],
        );
        assert_eq!(
            route.encode(),
            [1, 0, 192, 0, 2, 1, 172, 2, 1, 89, 143, 118, 167]
        );
    }

    #[test]
    fn only_configured_relays_are_followed() {
        let [ours, theirs]: [RelayUrl; 2] =
            ["https://ours.example", "https://theirs.example"].map(|url| url.parse().unwrap());
        let peer = route(&[], &[ours.clone(), theirs]);
        assert_eq!(
            tried(&Route::default(), &peer, &[ours]),
            ["relay:https://ours.example/"]
        );
        assert!(tried(&Route::default(), &peer, &[]).is_empty());
    }

    #[test]
    fn loopback_is_tried_only_on_the_same_machine() {
        let me = route(&["192.0.2.1:7", "127.0.0.1:7"], &[]);
        let far = route(&["192.0.2.2:8", "127.0.0.1:8"], &[]);
        let near = route(&["192.0.2.1:8", "127.0.0.1:8"], &[]);
        assert_eq!(tried(&me, &far, &[]), ["ip:192.0.2.2:8"]);
        assert_eq!(tried(&me, &near, &[]), ["ip:127.0.0.1:8", "ip:192.0.2.1:8"]);
    }

    #[test]
    fn a_route_cannot_aim_a_dial_at_us_or_at_everyone() {
        let me = route(&["192.0.2.1:7"], &[]);
        let odd = [
            "192.0.2.1:7",
            "255.255.255.255:7",
            "224.0.0.1:7",
            "0.0.0.0:7",
        ];
        assert!(tried(&me, &route(&odd, &[]), &[]).is_empty());
    }
}
