//! The game's relays: how to reach them, and what is wrong when that fails.
//!
//! iroh picks no relay that does not answer its probes, and then has no error to show. So while there
//! is none, this knocks on them itself.

use std::{io::ErrorKind, mem::discriminant, time::Duration};

use iroh::{Endpoint, RelayMap, RelayMode, RelayUrl, SecretKey, Watcher, tls::CaTlsConfig};
use iroh_relay::client::{ClientBuilder, ConnectError};
use rustls_pki_types::{CertificateDer, pem::PemObject};
use tokio::{sync::watch, time::timeout};

use crate::{
    ids::printable,
    net::{NetError, NetOptions, RelayError, RelayStatus, Relays, random_bytes},
};

const KNOCK_TIME: Duration = Duration::from_secs(3);
const KNOCK_INTERVAL: Duration = Duration::from_secs(2);

pub(super) fn relay_map(options: &NetOptions) -> Result<RelayMap, NetError> {
    let map = match &options.relays {
        Relays::None => RelayMap::empty(),
        Relays::Public => RelayMode::Default.relay_map(),
        Relays::Own(urls) | Relays::OwnOnly(urls) if urls.is_empty() => {
            return Err(NetError::NoRelays);
        }
        Relays::Own(urls) | Relays::OwnOnly(urls) => urls
            .iter()
            .map(|url| parse(url))
            .collect::<Result<_, _>>()?,
    };
    Ok(match &options.relay_token {
        Some(token) => map.with_auth_token(token),
        None => map,
    })
}

fn parse(text: &str) -> Result<RelayUrl, NetError> {
    let url = text.trim().parse::<RelayUrl>().ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| NetError::BadRelayUrl(printable(text)))
}

pub(super) fn authorities(options: &NetOptions) -> Result<CaTlsConfig, NetError> {
    let Some(pem) = &options.relay_roots else {
        return Ok(CaTlsConfig::embedded());
    };
    let (text, ..) = encoding_rs::UTF_8.decode(pem);
    match CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(roots) if !roots.is_empty() => Ok(CaTlsConfig::embedded().with_extra_roots(roots)),
        _ => Err(NetError::BadRootCertificates),
    }
}

/// Without a login or a query, which could hold a token.
pub(super) fn name(url: &RelayUrl) -> String {
    url.origin().ascii_serialization()
}

/// Keeps `status` true, for as long as the endpoint lives.
pub(super) async fn monitor(
    endpoint: Endpoint,
    relays: RelayMap,
    status: watch::Sender<Option<RelayStatus>>,
) {
    let mut home = endpoint.home_relay_status();
    let is_connected =
        |homes: &[iroh::endpoint::RelayStatus]| homes.iter().any(|it| it.is_connected());
    loop {
        let connecting =
            async { while !is_connected(&home.get()) && home.updated().await.is_ok() {} };
        let _ = timeout(KNOCK_INTERVAL, connecting).await;
        let homes = home.get();
        let Some(relay) = homes.iter().find(|it| it.is_connected()) else {
            let refusal = homes.iter().find_map(|it| {
                Some(RelayError::Refused {
                    cause: printable(it.auth_denied_reason()?),
                    url: name(it.url()),
                })
            });
            let error = match refusal {
                None => knock_on_all(&endpoint, &relays).await,
                refusal => refusal,
            };
            if let Some(error) = error.filter(|_| !is_connected(&home.get())) {
                report_failure(&status, error);
            }
            continue;
        };
        let url = name(relay.url());
        status.send_replace(Some(RelayStatus::Connected(url.clone())));
        while home.get() == homes && home.updated().await.is_ok() {}
        // At once, since the session must hear before it takes the silence for a crash. A move to a
        // nearer relay is no failure.
        if home
            .get()
            .iter()
            .all(|it| it.url() == relay.url() && !it.is_connected())
        {
            report_failure(
                &status,
                RelayError::Unreachable {
                    url,
                    cause: "the connection was lost".into(),
                },
            );
        }
    }
}

/// A failure of the same kind as the last is no news.
fn report_failure(status: &watch::Sender<Option<RelayStatus>>, error: RelayError) {
    status.send_if_modified(|status| match status {
        Some(RelayStatus::Failed(last)) if discriminant(last) == discriminant(&error) => false,
        _ => {
            *status = Some(RelayStatus::Failed(error));
            true
        }
    });
}

/// What is wrong with the first relay, unless any of them answers.
async fn knock_on_all(endpoint: &Endpoint, relays: &RelayMap) -> Option<RelayError> {
    let mut first_error = None;
    for relay in relays.relays::<Vec<_>>() {
        let Err(error) = knock(endpoint, &relay.url).await else {
            // This makes iroh probe now, rather than in half a minute.
            endpoint.insert_relay(relay.url.clone(), relay).await;
            return None;
        };
        first_error.get_or_insert(error);
    }
    first_error
}

async fn knock(endpoint: &Endpoint, relay: &RelayUrl) -> Result<(), RelayError> {
    let Ok(resolver) = endpoint.dns_resolver() else {
        return Ok(());
    };
    // With this player's own key, it would take the place of the real connection.
    let key = SecretKey::from_bytes(&random_bytes());
    let client = ClientBuilder::new(relay.clone(), key, resolver.clone())
        .tls_client_config(endpoint.tls_config().clone());
    let url = name(relay);
    match timeout(KNOCK_TIME, client.connect()).await {
        // To refuse a stranger is to answer.
        Ok(Ok(_) | Err(ConnectError::Handshake { .. })) => Ok(()),
        Ok(Err(ConnectError::Tls { source, .. })) if source.kind() == ErrorKind::InvalidData => {
            Err(RelayError::Certificate {
                url,
                cause: printable(&source.to_string()),
            })
        }
        Ok(Err(error)) => Err(RelayError::Unreachable {
            url,
            cause: printable(&format!("{error:#}")),
        }),
        Err(_) => Err(RelayError::Unreachable {
            url,
            cause: "it did not answer".into(),
        }),
    }
}
