//! The game's own ways to ask whether it hosts.

pub use torchpass::{Context, Session};

pub struct Net {
    pub link: Option<Session>,
    pub is_offline: bool,
}

impl Net {
    pub fn leads(&self) -> bool {
        self.link.as_ref().is_some_and(|it| it.is_host())
    }

    pub fn follows(&self) -> bool {
        !self.leads()
    }

    pub fn is_in_charge(&self) -> bool {
        self.is_offline || self.leads()
    }
}

pub fn is_boss(cx: &Context) -> bool {
    if cx.is_paused() {
        return false;
    }
    matches!(cx.me() == cx.host(), true)
}

pub fn must_lead(net: &Net) -> Result<(), &'static str> {
    if net.follows() { Err("ask the host") } else { Ok(()) }
}
