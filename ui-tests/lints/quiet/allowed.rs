#![deny(warnings)]

use std::sync::atomic::{AtomicU32, Ordering};
use torchpass::prelude::*;

static CALLS: AtomicU32 = AtomicU32::new(0);

#[derive(Migratable, Default)]
pub struct Round {
    #[sync]
    score: u32,
    #[sync]
    #[torchpass(allow(TP005))]
    motto: String,
    #[torchpass(allow(TP001, TP002, reason = "only shown in the host's console"))]
    last_sender: PlayerId,
    #[torchpass(allow(TP003))]
    blink: TimeUntil,
    wave: u32,
}

#[derive(Migratable, Default)]
#[torchpass(allow(TP002))]
pub struct Hover(pub PlayerId);

#[torchpass::methods]
impl Round {
    #[rpc(host)]
    pub fn on_fields_and_statements(&mut self, cx: &mut Context) {
        self.last_sender = cx.sender();
        self.score = self.blink.is_due(cx.now()).into();
        #[torchpass(allow(TP001))]
        self.wave += 1;
        #[torchpass(allow(TP004))]
        cx.invoke(Duration::ZERO, |_| {});
        #[torchpass(allow(TP007))]
        let calls = CALLS.fetch_add(1, Ordering::Relaxed);
        match calls {
            #[torchpass(allow(TP001))]
            0 => self.wave = 0,
            _ => {}
        }
    }

    #[torchpass(allow(TP006))]
    #[rpc(host)]
    pub fn on_a_method(&mut self, _: &mut Context) {
        tokio::spawn(async {});
    }

    pub async fn after_a_wait(&mut self) {
        self.motto = async { String::new() }.await;
        #[torchpass(allow(TP005))]
        self.score += 1;
    }
}

#[torchpass::check]
#[torchpass(allow(TP001, TP002))]
pub mod on_a_module {
    use torchpass::prelude::*;

    #[derive(Migratable, Default)]
    pub struct Crown {
        wearer: PlayerId,
    }

    #[torchpass::methods]
    impl Crown {
        #[rpc(host)]
        pub fn take(&mut self, cx: &mut Context) {
            self.wearer = cx.sender();
        }
    }
}

fn main() {}
