#![deny(warnings)]

use std::{
    collections::HashMap,
    sync::{Mutex, OnceLock, atomic::{AtomicU32, Ordering}},
};
use torchpass::{Task, prelude::*};

const DELAY: Duration = Duration::from_secs(1);
const GREETING: &str = "hello";
static FRAMES: AtomicU32 = AtomicU32::new(0);
static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());
static TABLE: OnceLock<u32> = OnceLock::new();

async fn wait() -> bool {
    true
}

async fn round_loop(_: Task) {}

fn block_on<F: Future>(_: F) {}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync]
    score: u32,
    #[sync]
    name: String,
    #[sync]
    ends: TimeUntil,
    #[sync(hidden)]
    traitor: Option<PlayerId>,
    #[local]
    cache: Vec<u32>,
    #[local]
    hovered: HashMap<PlayerId, TimeSince>,
    flash: f32,
    blink: TimeUntil,
    title: String,
    pub others: Vec<Ref<Round>>,
}

#[torchpass::methods]
impl Round {
    pub fn on_clients(&mut self, cx: &mut Context, object: ObjectId) {
        if !cx.is_host() {
            self.flash = 1.0;
            cx.invoke(DELAY, |_| {});
            FRAMES.fetch_add(1, Ordering::Relaxed);
        }
        if cx.is_proxy(object) && self.blink.is_due(cx.now()) {
            cx.spawn_task(round_loop);
        }
        if cx.is_host() {
            return;
        }
        self.blink = TimeUntil::NEVER;
        tokio::spawn(wait());
    }

    pub fn on_the_host_or_elsewhere(&mut self, cx: &mut Context, offline: bool) {
        if cx.is_host() || offline {
            self.flash = 1.0;
            cx.invoke(DELAY, |_| {});
        }
        if self.blink.is_due(cx.now()) && cx.is_host() {
            self.score += 1;
        } else {
            self.flash = 2.0;
        }
        if !cx.is_host() && offline {
            return;
        }
        if offline {
            if !cx.is_host() {
                return;
            }
        }
        let mut hosting = cx.is_host();
        hosting |= offline;
        if hosting {
            FRAMES.store(0, Ordering::Relaxed);
        }
        self.flash = 3.0;
    }

    #[rpc(host)]
    pub fn keeps_only_what_survives(&mut self, cx: &mut Context) {
        self.ends = TimeUntil::after(cx.now(), DELAY);
        self.traitor = Some(cx.sender());
        self.cache.push(self.flash as u32);
        self.hovered.insert(cx.sender(), TimeSince::start(cx.now()));
        self.name = self.title.replace("a", GREETING) + &GREETING.replace("h", "j");
        self.score = FRAMES.load(Ordering::Relaxed) + TABLE.get_or_init(|| 1);
        let names = NAMES.lock().unwrap();
        self.score += names.iter().take(2).count() as u32;
        block_on(wait());
        block_on(async { wait().await });
    }

    #[rpc(all)]
    pub fn on_everyone(&mut self, cx: &mut Context) {
        self.flash = 1.0;
        cx.invoke(DELAY, |_| {});
    }

    #[rpc(owner)]
    pub fn on_the_owner(&mut self, cx: &mut Context) {
        self.blink = TimeUntil::after(cx.now(), DELAY);
    }

    #[host_task]
    async fn rounds(task: HostTask<Self>) {
        loop {
            task.sleep(DELAY).await;
            task.with(|this, cx| this.score += u32::from(cx.is_host())).await;
        }
    }

    pub async fn ungated(&mut self, early: bool) {
        self.score = 1;
        if early {
            wait().await;
            return;
        }
        let _unstarted = async { wait().await };
        if self.score > 0 {
            wait().await;
        } else {
            self.score = 2;
        }
        self.flash = self.score as f32;
        self.cache.push(self.name.len() as u32);
        let mut draft = Round::default();
        draft.score = 3;
        drop(draft);
    }
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_session_start(&mut self, cx: &mut Context) {
        cx.spawn_task(round_loop);
    }

    fn on_became_host(&mut self, cx: &mut Context, _: PlayerId) {
        cx.spawn_task(round_loop);
        cx.invoke(self.ends.remaining(cx.now()), |_| {});
        tokio::spawn(wait());
        self.blink = self.ends;
    }

    fn on_after_restore(&mut self, _: &mut Context) {
        self.flash = 0.0;
        FRAMES.store(self.score, Ordering::Relaxed);
    }

    fn on_host_changed(&mut self, cx: &mut Context, _: PlayerId, _: PlayerId) {
        self.flash = 1.0;
        cx.invoke(DELAY, |_| {});
    }
}

#[torchpass::check]
pub async fn async_main_loop(mut session: Session) {
    loop {
        session.update();
        if let Some(mut cx) = session.cx()
            && cx.is_host()
        {
            cx.get_mut(Ref::<Round>::system()).unwrap().score += 1;
        }
        wait().await;
    }
}

#[torchpass::check]
pub mod through_a_helper {
    use super::*;

    pub async fn async_main_loop(mut session: Session) {
        loop {
            session.cx().unwrap().get_mut(Ref::<Round>::system()).unwrap().score += 1;
            pump(&mut session);
            wait().await;
        }
    }

    fn pump(session: &mut Session) {
        session.update();
    }
}

fn main() {}
