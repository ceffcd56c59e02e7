use std::{error::Error, fmt, io, path::PathBuf, time::Duration};

use async_nats::{Client, ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use super::{
    denials::Denials,
    tls::{TlsFiles, unusable},
};
use crate::{ids::printable, lobby::LobbyError};

pub(super) const MIN_LEASE: Duration = Duration::from_secs(1);
const MAX_LEASE: Duration = Duration::from_secs(3600);
const MAX_UNREAD_MESSAGES: usize = 4096;
const CONNECT_TIME: Duration = Duration::from_secs(3);

#[derive(Clone)]
enum Login {
    Password(String, String),
    Token(String),
    File(PathBuf),
}

/// Where a [`NatsLobby`](super::NatsLobby) finds its server, and how it logs in.
#[derive(Clone)]
#[must_use]
pub struct NatsConfig {
    urls: String,
    login: Option<Login>,
    tls: TlsFiles,
    pub(super) bucket: String,
    pub(super) lease: Duration,
    pub(super) replicas: usize,
}

impl NatsConfig {
    /// `urls` is one server, such as `nats://lobby.example.com:4222`, or a cluster's, with commas
    /// between. `tls://` insists on TLS. A URL may hold a login: `user:password@` or `token@`.
    pub fn new(urls: impl Into<String>) -> Self {
        Self {
            urls: urls.into(),
            login: None,
            tls: TlsFiles::default(),
            bucket: "torchpass".into(),
            lease: Duration::from_secs(5),
            replicas: 1,
        }
    }

    /// Logs in with a name and a password.
    pub fn user_and_password(
        mut self,
        user: impl Into<String>,
        password: impl Into<String>,
    ) -> Self {
        self.login = Some(Login::Password(user.into(), password.into()));
        self
    }

    /// Logs in with a token.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.login = Some(Login::Token(token.into()));
        self
    }

    /// Logs in with a `.creds` file.
    pub fn credentials_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.login = Some(Login::File(path.into()));
        self
    }

    /// Insists on TLS, and trusts the authorities in this PEM file in place of the system's.
    pub fn root_certificates(mut self, path: impl Into<PathBuf>) -> Self {
        self.tls.roots = Some(path.into());
        self
    }

    /// Insists on TLS, and shows the server the certificate in these PEM files.
    pub fn client_certificate(
        mut self,
        certificate: impl Into<PathBuf>,
        key: impl Into<PathBuf>,
    ) -> Self {
        self.tls.client = Some((certificate.into(), key.into()));
        self
    }

    /// The key-value bucket that holds the rooms: `torchpass` by default. Their listings go in another,
    /// whose name has `-listed` added. Both are made if they are missing.
    pub fn bucket(mut self, name: impl Into<String>) -> Self {
        self.bucket = name.into();
        self
    }

    /// How long a silent member keeps its place: 5 s by default, from 1 s to an hour. An abandoned
    /// room lasts twice that. A bucket keeps the lease that it was made with.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    /// How many servers of a cluster hold the bucket, if it has to be made: 1 by default, 5 at most.
    pub fn replicas(mut self, replicas: usize) -> Self {
        self.replicas = replicas;
        self
    }

    pub(super) fn check(&self) -> Result<(), LobbyError> {
        let in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let fault = if self.bucket.is_empty() || !self.bucket.chars().all(in_name) {
            "a bucket's name has only letters, digits, hyphens and underscores"
        } else if !(MIN_LEASE..=MAX_LEASE).contains(&self.lease) {
            "the lease must be from one second to an hour"
        } else if !(1..=5).contains(&self.replicas) {
            "a bucket has from 1 to 5 replicas"
        } else {
            return self.servers().map(drop);
        };
        Err(LobbyError::Setup(fault.into()))
    }

    fn servers(&self) -> Result<Vec<ServerAddr>, LobbyError> {
        let parse = |url: &str| {
            let server = url.trim().parse::<ServerAddr>().ok();
            server.filter(|server| !server.host().is_empty() && !server.is_websocket())
        };
        // The text is not repeated, since it may hold a password.
        let fault = "write the server's URL like nats://lobby.example.com:4222";
        let servers: Option<_> = self.urls.split(',').map(parse).collect();
        servers.ok_or_else(|| LobbyError::Setup(fault.into()))
    }

    pub(super) async fn connect(&self, denials: &Denials) -> Result<Client, LobbyError> {
        let servers = self.servers()?;
        let denials = denials.clone();
        let mut options = ConnectOptions::new()
            .name("torchpass")
            .connection_timeout(CONNECT_TIME)
            .subscription_capacity(MAX_UNREAD_MESSAGES)
            .tls_client_config(self.tls.load()?)
            .event_callback(move |event| {
                denials.handle(&event);
                async {}
            });
        options = match self
            .login
            .clone()
            .or_else(|| servers.iter().find_map(login_in))
        {
            None => options,
            Some(Login::Password(user, password)) => options.user_and_password(user, password),
            Some(Login::Token(token)) => options.token(token),
            Some(Login::File(path)) => options
                .credentials_file(&path)
                .await
                .map_err(|error| unusable(&path, error))?,
        };
        // Given a TLS configuration, the client would otherwise refuse a plain `nats://` server.
        let insists = self.tls.insist_on_tls() || servers.iter().any(ServerAddr::tls_required);
        options = if insists {
            options.require_tls(true)
        } else {
            options.tls_optional()
        };
        // The client logs the URLs that it is given.
        let servers: Vec<_> = servers.into_iter().filter_map(without_login).collect();
        options.connect(servers).await.map_err(|error| {
            let cause = printable(&error.to_string());
            match error.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    LobbyError::LoginRefused
                }
                ConnectErrorKind::Tls | ConnectErrorKind::Configuration => LobbyError::Setup(cause),
                _ if is_bad_certificate(&error) => LobbyError::Setup(cause),
                _ => LobbyError::Unreachable(cause),
            }
        })
    }
}

/// The client reports a failed TLS handshake as any other I/O error.
fn is_bad_certificate(error: &ConnectError) -> bool {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::InvalidData)
}

fn login_in(server: &ServerAddr) -> Option<Login> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let user = decode(server.username()?);
    Some(match server.password() {
        Some(password) => Login::Password(user, decode(password)),
        None => Login::Token(user),
    })
}

fn without_login(server: ServerAddr) -> Option<ServerAddr> {
    let mut url = server.into_inner();
    url.set_password(None).and(url.set_username("")).ok()?;
    ServerAddr::from_url(url).ok()
}

// Without the logins, which may be in the URLs too.
impl fmt::Debug for NatsConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let servers = self.servers().unwrap_or_default();
        let servers: Vec<_> = servers.iter().map(|s| (s.host(), s.port())).collect();
        f.debug_struct("NatsConfig")
            .field("servers", &servers)
            .field("bucket", &self.bucket)
            .field("lease", &self.lease)
            .finish_non_exhaustive()
    }
}
