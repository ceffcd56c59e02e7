#![deny(warnings)]

use torchpass::prelude::*;

type Cooldown = TimeUntil;

#[derive(Migratable, Default)]
pub struct Pickup {
    #[sync]
    enabled: bool,
    respawn: TimeUntil,
    taken: TimeSince,
    cooldown: Option<Cooldown>,
}

#[torchpass::methods]
impl Pickup {
    pub fn update(&mut self, cx: &mut Context) {
        if cx.is_host() && self.respawn.is_due(cx.now()) { //~ TP003
            self.enabled = true;
        }
        if cx.is_host() {
            println!("{:?}", self.taken.elapsed(cx.now())); //~ TP003
        }
    }

    #[rpc(host)]
    pub fn take(&mut self, cx: &mut Context) {
        if self.cooldown.is_none() { //~ TP003
            self.respawn = TimeUntil::after(cx.now(), Duration::from_secs(5)); //~ TP003
        }
    }
}

#[torchpass::check(host)]
pub fn is_ready(cx: &Context, pickup: Ref<Pickup>) -> bool {
    if let Some(pickup) = cx.get(pickup)
        && pickup.respawn.is_due(cx.now()) //~ TP003
    {
        return true;
    }
    false
}

fn main() {}
