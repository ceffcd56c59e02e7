//! The TLS configuration. The client's own panics if rustls is compiled with two providers.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use async_nats::rustls::{
    ClientConfig, RootCertStore,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::lobby::LobbyError;

/// Read once, since every connection needs them: any server may ask for TLS.
static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

/// PEM files.
#[derive(Clone, Default)]
pub(super) struct TlsFiles {
    pub(super) roots: Option<PathBuf>,
    /// A certificate and its key.
    pub(super) client: Option<(PathBuf, PathBuf)>,
}

impl TlsFiles {
    pub(super) fn insist_on_tls(&self) -> bool {
        self.roots.is_some() || self.client.is_some()
    }

    pub(super) fn load(&self) -> Result<ClientConfig, LobbyError> {
        let roots = match &self.roots {
            Some(path) => {
                let mut roots = RootCertStore::empty();
                for certificate in certificates_in(path)? {
                    roots
                        .add(certificate)
                        .map_err(|error| unusable(path, error))?;
                }
                Arc::new(roots)
            }
            None => SYSTEM_ROOTS.clone(),
        };
        let chosen_by_game = CryptoProvider::get_default().cloned();
        #[allow(
            deprecated,
            reason = "ring is what the transport uses, and a game may install another"
        )]
        let provider = chosen_by_game.unwrap_or_else(|| Arc::new(ring::default_provider()));
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| LobbyError::Setup(format!("cannot use TLS: {error}")))?
            .with_root_certificates(roots);
        let Some((certificate, key)) = &self.client else {
            return Ok(builder.with_no_client_auth());
        };
        let chain = certificates_in(certificate)?;
        let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, error))?;
        builder
            .with_client_auth_cert(chain, secret)
            .map_err(|error| unusable(key, error))
    }
}

fn certificates_in(path: &Path) -> Result<Vec<CertificateDer<'static>>, LobbyError> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(none) if none.is_empty() => Err(unusable(path, "it holds no certificate")),
        all => all.map_err(|error| unusable(path, error)),
    }
}

pub(super) fn unusable(path: &Path, why: impl Display) -> LobbyError {
    LobbyError::Setup(format!("cannot use {}: {why}", path.display()))
}
