//! Sets up an iroh endpoint that contacts nobody but the game's players and relays.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use iroh::{
    Endpoint, NetReportConfig, RelayMap, RelayMode, SecretKey,
    endpoint::{PortmapperConfig, QuicTransportConfig, VarInt, presets},
};

use super::{congestion, relay};
use crate::net::{Identity, NetError, NetOptions};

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
    let mut probes = NetReportConfig::minimal();
    probes.https_probes = !relays.is_empty();
    let relay_mode = if relays.is_empty() {
        RelayMode::Disabled
    } else {
        RelayMode::Custom(relays.clone())
    };

    let builder = Endpoint::builder(presets::Minimal)
        .secret_key(SecretKey::from_bytes(identity.secret()))
        .alpns(vec![ALPN.to_vec()])
        .transport_config(transport_config())
        .clear_address_lookup()
        .portmapper_config(PortmapperConfig::Disabled)
        .net_report_config(probes)
        .ca_tls_config(relay::authorities(options)?)
        .relay_mode(relay_mode);
    #[cfg(not(target_family = "wasm"))]
    return super::sockets::bind(builder, options).await;
    #[cfg(target_family = "wasm")]
    return (builder.bind().await).map_err(|error| NetError::System(format!("{error:#}")));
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

/// The addresses of the endpoint's own sockets.
#[cfg(not(target_family = "wasm"))]
pub(super) fn bound_sockets(endpoint: &Endpoint) -> Vec<SocketAddr> {
    endpoint.bound_sockets()
}

#[cfg(target_family = "wasm")]
pub(super) fn bound_sockets(_: &Endpoint) -> Vec<SocketAddr> {
    Vec::new()
}
