//! The thread on which a program's network runs.

use std::{
    sync::mpsc,
    thread::{self, JoinHandle},
    time::Duration,
};

use iroh::RelayMap;

use super::{switchboard::Switchboard, wiring::Wiring};
use crate::net::{Identity, NetError, NetOptions};

/// It ends when the game's end of the wiring does, and dropping it waits for that.
pub(super) struct Worker(Option<JoinHandle<()>>);

impl Worker {
    /// Returns once the sockets are bound.
    pub(super) fn start(
        identity: Identity,
        options: NetOptions,
        relays: RelayMap,
        wiring: Wiring,
    ) -> Result<Self, NetError> {
        let (bound, outcome) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("torchpass-net".into())
            .spawn(move || run(&identity, &options, relays, wiring, &bound))
            .map_err(|error| NetError::System(error.to_string()))?;
        let stopped = || NetError::System("its thread stopped".into());
        outcome.recv().map_err(|_| stopped())??;
        Ok(Self(Some(thread)))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Every wait on the thread's way out has a deadline.
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}

fn run(
    identity: &Identity,
    options: &NetOptions,
    relays: RelayMap,
    wiring: Wiring,
    bound: &mpsc::Sender<Result<(), NetError>>,
) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = match builder.enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return drop(bound.send(Err(NetError::System(error.to_string())))),
    };
    runtime.block_on(async {
        match Switchboard::bind(identity, options, relays, wiring).await {
            Ok(switchboard) => {
                let _ = bound.send(Ok(()));
                switchboard.run().await;
            }
            Err(error) => drop(bound.send(Err(error))),
        }
    });
    // iroh logs an error if we did not wait for a dead peer to confirm the close, which is by design.
    tracing::dispatcher::with_default(&tracing::Dispatch::none(), || {
        runtime.shutdown_timeout(Duration::from_millis(200));
    });
}
