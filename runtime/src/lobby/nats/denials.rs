//! The server's refusals of a subject. It sends them apart from the request, which gets no answer.

use std::future::pending;

use async_nats::{Event, ServerError};
use tokio::sync::watch;

use crate::{ids::printable, lobby::LobbyError};

#[derive(Clone, Default)]
pub(super) struct Denials(watch::Sender<String>);

impl Denials {
    pub(super) fn handle(&self, event: &Event) {
        if let Event::ServerError(ServerError::Other(text)) = event
            && text.to_lowercase().contains("permissions violation")
        {
            self.0.send_replace(printable(text));
        }
    }

    /// The first refusal after this call. The server's words name the subject.
    pub(super) fn next(&self) -> impl Future<Output = LobbyError> + use<> {
        let mut refusals = self.0.subscribe();
        async move {
            if refusals.changed().await.is_err() {
                return pending().await;
            }
            LobbyError::NotAllowed(refusals.borrow().clone())
        }
    }
}
