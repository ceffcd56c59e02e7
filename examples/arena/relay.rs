//! Play between homes: the options that name a relay, and which links go through it.

use std::{collections::HashMap, fs, path::PathBuf, time::Instant};

use anyhow::Context as _;
use clap::Args;
use torchpass::{LinkPath, Relays, prelude::*};

const LOOK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct RelayOptions {
    /// A relay for players behind NAT
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    /// The relay's certificate, or its authority's, if that is not a public one
    #[arg(long, value_name = "FILE", requires = "relay")]
    relay_root: Option<PathBuf>,
    /// The relay's token, if it has one
    #[arg(long, value_name = "TOKEN", requires = "relay")]
    relay_token: Option<String>,
}

impl RelayOptions {
    pub fn add_to(&self, mut config: Config) -> anyhow::Result<Config> {
        if let Some(url) = &self.relay {
            config = config.relays(Relays::Own(vec![url.clone()]));
        }
        if let Some(path) = &self.relay_root {
            let pem = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            config = config.relay_root_certificates(pem);
        }
        if let Some(token) = &self.relay_token {
            config = config.relay_token(token);
        }
        Ok(config)
    }

    /// The same options, for another player's command line.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let url = self.relay.iter().map(|url| format!("--relay={url}"));
        let root = self
            .relay_root
            .iter()
            .map(|path| format!("--relay-root={}", path.display()));
        url.chain(root).chain(
            self.relay_token
                .iter()
                .map(|token| format!("--relay-token={token}")),
        )
    }
}

#[derive(Default)]
pub struct Paths {
    known: HashMap<PlayerId, LinkPath>,
    looked_at: Option<Instant>,
}

impl Paths {
    /// The links that are new, or go another way than before.
    pub fn changes(&mut self, session: &Session) -> Vec<(PlayerId, LinkPath)> {
        if self
            .looked_at
            .is_some_and(|at| at.elapsed() < LOOK_INTERVAL)
        {
            return Vec::new();
        }
        self.looked_at = Some(Instant::now());
        let links = session
            .stats()
            .players
            .into_iter()
            .filter_map(|it| Some((it.player, it.path?)));
        links
            .filter(|&(player, path)| self.known.insert(player, path) != Some(path))
            .collect()
    }
}
