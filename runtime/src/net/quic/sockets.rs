//! An endpoint's UDP sockets and its resolver, neither of which a browser has.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use iroh::{
    Endpoint,
    dns::DnsResolver,
    endpoint::{BindError, BindOpts, Builder, InvalidSocketAddr},
};

use crate::net::{NetError, NetOptions, Relays};

pub(super) async fn bind(builder: Builder, options: &NetOptions) -> Result<Endpoint, NetError> {
    // Without this, names that the system cannot resolve go to public DNS servers.
    let resolver = DnsResolver::builder()
        .with_system_defaults()
        .disable_fallback();
    let mut builder = builder.dns_resolver(resolver.build());
    let local = local_address(options);
    if matches!(options.relays, Relays::OwnOnly(_)) {
        builder = builder.clear_ip_transports();
    } else if let Some(address) = local {
        builder = listen_on(address, builder.clear_ip_transports())
            .map_err(|_| NetError::AddressNotAvailable(address))?;
    }
    if let Some(address) = options.public_address {
        builder = builder.external_addr(address);
    }
    builder.bind().await.map_err(|error| explain(&error, local))
}

/// `None` is any free port, on every interface.
fn local_address(options: &NetOptions) -> Option<SocketAddr> {
    let forwarded = |public: SocketAddr| (Ipv6Addr::UNSPECIFIED, public.port()).into();
    options.bind.or(options.public_address.map(forwarded))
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
