//! Sets up an iroh endpoint that contacts nobody but the game's players and relays.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use iroh::{
    Endpoint, NetReportConfig, RelayMap, RelayMode, SecretKey,
    dns::DnsResolver,
    endpoint::{
        BindError, BindOpts, Builder, InvalidSocketAddr, PortmapperConfig, QuicTransportConfig,
        VarInt, presets,
    },
};

use super::{congestion, relay};
use crate::net::{Identity, NetError, NetOptions, Relays};

pub(super) const ALPN: &[u8] = b"torchpass/1";

/// What QUIC buffers for a stranger, and for a trusted peer.
const STRANGER_WINDOW_BYTES: u32 = 32 << 10;
pub(super) const WINDOW_BYTES: u32 = 8 << 20;

/// Room for the largest frame that goes as datagrams, with its parity, twice.
const DATAGRAM_BUFFER_BYTES: usize = 512 << 10;

/// QUIC's own guess is 333 ms, which makes a lost first packet cost a second.
const INITIAL_RTT: Duration = Duration::from_millis(100);

pub(super) async fn bind(
    identity: &Identity,
    options: &NetOptions,
    relays: &RelayMap,
) -> Result<Endpoint, NetError> {
    // Without this, names that the system cannot resolve go to public DNS servers.
    let resolver = DnsResolver::builder()
        .with_system_defaults()
        .disable_fallback();
    let mut probes = NetReportConfig::minimal();
    probes.https_probes = !relays.is_empty();
    let relay_mode = if relays.is_empty() {
        RelayMode::Disabled
    } else {
        RelayMode::Custom(relays.clone())
    };

    let mut builder = Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(identity.secret()))
        .alpns(vec![ALPN.to_vec()])
        .transport_config(transport_config())
        .clear_address_lookup()
        .portmapper_config(PortmapperConfig::Disabled)
        .dns_resolver(resolver.build())
        .net_report_config(probes)
        .ca_tls_config(relay::authorities(options)?)
        .relay_mode(relay_mode);
    if matches!(options.relays, Relays::OwnOnly(_)) {
        builder = builder.clear_ip_transports();
    } else if let Some(address) = options.local_address() {
        builder = listen_on(address, builder.clear_ip_transports())
            .map_err(|_| NetError::AddressNotAvailable(address))?;
    }
    if let Some(address) = options.public_address {
        builder = builder.external_addr(address);
    }
    builder
        .bind()
        .await
        .map_err(|error| explain(&error, options.local_address()))
}

fn listen_on(address: SocketAddr, builder: Builder) -> Result<Builder, InvalidSocketAddr> {
    if address.ip() != Ipv6Addr::UNSPECIFIED {
        return builder.bind_addr(address);
    }
    // iroh's IPv6 sockets take no IPv4, and the machine may have no IPv6.
    builder
        .bind_addr(SocketAddr::from((Ipv4Addr::UNSPECIFIED, address.port())))?
        .bind_addr_with_opts(address, BindOpts::default().set_is_required(false))
}

fn transport_config() -> QuicTransportConfig {
    QuicTransportConfig::builder()
        .max_concurrent_uni_streams(VarInt::from_u32(1))
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .receive_window(VarInt::from_u32(STRANGER_WINDOW_BYTES))
        .stream_receive_window(VarInt::from_u32(WINDOW_BYTES))
        .send_window(WINDOW_BYTES.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_BUFFER_BYTES))
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES)
        .congestion_controller_factory(Arc::new(congestion::Factory))
        .initial_rtt(INITIAL_RTT)
        .build()
}

fn explain(error: &BindError, address: Option<SocketAddr>) -> NetError {
    let BindError::Sockets { source, .. } = error else {
        return NetError::System(format!("{error:#}"));
    };
    match (source.kind(), address) {
        (ErrorKind::AddrInUse, Some(address)) => NetError::PortInUse(address),
        (ErrorKind::AddrNotAvailable, Some(address)) => NetError::AddressNotAvailable(address),
        (ErrorKind::PermissionDenied, Some(address)) => NetError::PortForbidden(address),
        _ => NetError::System(source.to_string()),
    }
}
