//! The page's address. A ticket goes in its fragment, which a browser sends to no server.

use torchpass::{Ticket, TicketError};
use web_sys::{Location, js_sys::decode_uri_component};

use crate::dom::window;

pub fn ticket() -> Option<Result<Ticket, TicketError>> {
    let fragment = location().hash().ok()?;
    let text = fragment.strip_prefix('#')?;
    // A browser escapes the spaces and quotes that come with a pasted ticket.
    Some(
        decode_uri_component(text)
            .map_or(text.into(), String::from)
            .parse(),
    )
}

pub fn asks_for_fog() -> bool {
    location().search().is_ok_and(|query| query == "?fog")
}

pub fn invitation(ticket: &Ticket) -> String {
    format!("{}#{ticket}", without_ticket())
}

/// Sets what a reload joins.
pub fn remember(ticket: Option<&Ticket>) {
    let address = ticket.map_or_else(without_ticket, invitation);
    // A browser refuses too many of these at once, and the next will do.
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&"".into(), "", Some(&address)));
}

fn without_ticket() -> String {
    let address = location().href().unwrap_or_default();
    address.split('#').next().unwrap_or_default().to_owned()
}

fn location() -> Location {
    window().location()
}
