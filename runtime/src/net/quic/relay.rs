//! The game's relays: how to reach them, and what is wrong when that fails.
//!
//! iroh picks no relay that does not answer its probes, and then has no error to show. So while there
//! is none, this knocks on them itself.

use std::{error::Error, iter, mem::discriminant, time::Duration};

use iroh::{
    Endpoint, RelayMap, RelayMode, RelayUrl, SecretKey, Watcher, endpoint::RelayStatus as Home,
    tls::CaTlsConfig,
};
use iroh_relay::client::{ClientBuilder, ConnectError};
use n0_future::time::{sleep, timeout};
use rustls_pki_types::{CertificateDer, pem::PemObject};
use tokio::sync::{mpsc, watch};

use crate::{
    ids::{printable, random_bytes},
    net::{NetError, NetOptions, RelayError, RelayStatus, Relays},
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

/// Keeps `status` true, for as long as the endpoint lives. `suspects` are the relays of links that have
/// fallen silent, which may be another player's.
pub(super) async fn monitor(
    endpoint: Endpoint,
    relays: RelayMap,
    mut suspects: mpsc::Receiver<RelayUrl>,
    status: watch::Sender<Option<RelayStatus>>,
) {
    let mut home = endpoint.home_relay_status();
    loop {
        let connecting =
            async { while connected(&home.get()).is_none() && home.updated().await.is_ok() {} };
        let _ = timeout(KNOCK_INTERVAL, connecting).await;
        let homes = home.get();
        let Some(own) = connected(&homes) else {
            let error = match refusal(&homes) {
                None => knock_on_all(&endpoint, &relays).await,
                refusal => refusal,
            };
            if let Some(error) = error.filter(|_| connected(&home.get()).is_none()) {
                report(&status, RelayStatus::Failed(error));
            }
            continue;
        };
        report(&status, RelayStatus::Connected(name(own)));
        let changed = async { while home.get() == homes && home.updated().await.is_ok() {} };
        tokio::select! {
            () = changed => {}
            () = check_suspect(&endpoint, own, &mut suspects, &status) => {}
        }
        // At once, since the session must hear before it takes the silence for a crash. A move to a
        // nearer relay is no failure.
        if home
            .get()
            .iter()
            .all(|it| it.url() == own && !it.is_connected())
        {
            let (url, cause) = (name(own), "the connection was lost".into());
            report(
                &status,
                RelayStatus::Failed(RelayError::Unreachable { url, cause }),
            );
        }
    }
}

fn connected(homes: &[Home]) -> Option<&RelayUrl> {
    homes.iter().find(|it| it.is_connected()).map(Home::url)
}

fn refusal(homes: &[Home]) -> Option<RelayError> {
    homes.iter().find_map(|it| {
        Some(RelayError::Refused {
            cause: printable(it.auth_denied_reason()?),
            url: name(it.url()),
        })
    })
}

/// Waits for a suspect, and reports it if it fails. If that is this player's `own`, it waits for that to answer again.
async fn check_suspect(
    endpoint: &Endpoint,
    own: &RelayUrl,
    suspects: &mut mpsc::Receiver<RelayUrl>,
    status: &watch::Sender<Option<RelayStatus>>,
) {
    let Some(suspect) = suspects.recv().await else {
        return std::future::pending().await;
    };
    while let Err(error) = knock(endpoint, &suspect).await {
        report(status, RelayStatus::Failed(error));
        sleep(KNOCK_INTERVAL).await;
        if suspect != *own {
            break;
        }
    }
    // The other links that fell silent with it.
    while suspects.try_recv().is_ok() {}
}

/// A failure of the same kind as the last is no news.
fn report(status: &watch::Sender<Option<RelayStatus>>, new: RelayStatus) {
    status.send_if_modified(|status| {
        let is_news = match (&*status, &new) {
            (Some(RelayStatus::Failed(last)), RelayStatus::Failed(error)) => {
                discriminant(last) != discriminant(error)
            }
            (last, _) => last.as_ref() != Some(&new),
        };
        *status = Some(new);
        is_news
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
    // With this player's own key, it would take the place of the real connection.
    let key = SecretKey::from_bytes(&random_bytes());
    #[cfg(not(target_family = "wasm"))]
    let client = match endpoint.dns_resolver() {
        Ok(resolver) => ClientBuilder::new(relay.clone(), key, resolver.clone()),
        Err(_closed) => return Ok(()),
    };
    #[cfg(target_family = "wasm")]
    let client = ClientBuilder::new(relay.clone(), key);
    let client = client.tls_client_config(endpoint.tls_config().clone());
    let (url, error) = match timeout(KNOCK_TIME, client.connect()).await {
        // To refuse a stranger is to answer.
        Ok(Ok(_) | Err(ConnectError::Handshake { .. })) => return Ok(()),
        // A browser does not tell a page why.
        Ok(Err(error)) if !cfg!(target_family = "wasm") => (name(relay), error),
        Ok(Err(_)) | Err(_) => {
            return Err(RelayError::Unreachable {
                url: name(relay),
                cause: "it did not answer".into(),
            });
        }
    };
    let causes = iter::successors(Some(&error as &dyn Error), |&it| it.source());
    let cause = printable(&causes.last().unwrap_or(&error).to_string());
    // rustls says this of every fault in one, and not of a port that speaks no TLS.
    Err(match cause.strip_prefix("invalid peer certificate: ") {
        Some(cause) => RelayError::Certificate {
            url,
            cause: cause.into(),
        },
        None => RelayError::Unreachable { url, cause },
    })
}
