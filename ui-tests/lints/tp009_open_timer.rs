#![deny(warnings)]

use torchpass::prelude::*;

const DELAY: Duration = Duration::from_secs(1);

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Chest;

#[torchpass::methods]
impl Chest {
    #[rpc(host)]
    pub fn loot(&mut self, cx: &mut Context) {
        cx.send_after(DELAY, cx.this(), Self::refill(5)); //~ TP009
        cx.send_after(DELAY, cx.this(), Self::glitter()); //~ TP009
        cx.send(cx.this(), Self::refill(1));

        cx.send_after(DELAY, cx.this(), Self::lock());
        cx.send_after(DELAY, cx.this(), Self::empty());
        cx.send_after(DELAY, cx.this(), Self::mend());
        cx.send_after(DELAY, cx.this(), Self::close());
        cx.send_after(DELAY, cx.this(), Self::knock());
    }

    pub fn click(cx: &mut Context, chest: Ref<Self>) {
        cx.send(chest, Self::close());
    }

    #[rpc(host)]
    fn refill(&mut self, _: &mut Context, _gold: u32) {}

    #[rpc(all)]
    fn glitter(&mut self, _: &mut Context) {}

    #[rpc(host, from_host)]
    fn lock(&mut self, _: &mut Context) {}

    #[rpc(host, permission = "admin")]
    fn empty(&mut self, _: &mut Context) {}

    #[rpc(host)]
    fn mend(&mut self, cx: &mut Context) -> Result<(), &'static str> {
        (cx.sender() == cx.host()).then_some(()).ok_or("only a timer mends it")
    }

    #[rpc(host)]
    fn close(&mut self, _: &mut Context) {}

    #[torchpass(allow(TP009))]
    #[rpc(host)]
    fn knock(&mut self, _: &mut Context) {}
}

#[torchpass::check]
impl MigratableHooks for Chest {
    fn on_session_start(&mut self, cx: &mut Context) {
        cx.send_after(DELAY, cx.this(), Chest::refill(5)); //~ TP009
        cx.send_after(DELAY, cx.this(), Chest::lock());
    }
}

fn main() {}
