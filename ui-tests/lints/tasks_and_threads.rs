#![deny(warnings)]

use std::{
    sync::atomic::{AtomicU32, Ordering},
    thread::{self, spawn},
};
use torchpass::prelude::*;

static WAVES: AtomicU32 = AtomicU32::new(0);

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync]
    score: u32,
    wave: u32,
}

fn plan_paths() {}

#[torchpass::methods]
impl Round {
    #[host_task]
    async fn run(task: HostTask<Self>) {
        thread::spawn(plan_paths);
        loop {
            Self::rest(&task).await;
            task.with(|round, _| round.score += 1).await;
            task.with(|round, _| round.wave += 1).await; //~ TP001
            WAVES.fetch_add(1, Ordering::Relaxed); //~ TP007
        }
    }

    async fn rest(task: &HostTask<Self>) {
        task.sleep(Duration::from_secs(1)).await;
        task.with(|round, _| round.score += 1).await;
        task.with(|round, _| round.wave = 0).await; //~ TP001
    }

    #[rpc(host)]
    pub fn think(&mut self, _: &mut Context) {
        thread::spawn(plan_paths); //~ TP006
        let _worker = std::thread::spawn(|| WAVES.store(0, Ordering::Relaxed)); //~ TP006
        spawn(|| plan_paths()); //~ TP006
        thread::Builder::new().name("paths".into()).spawn(plan_paths).unwrap(); //~ TP006

        
    }

    #[rpc(host)]
    pub fn think_and_wait(&mut self, _: &mut Context) {
        let worker = thread::spawn(plan_paths);
        worker.join().unwrap();
        thread::scope(|scope| drop(scope.spawn(plan_paths)));
    }

    #[rpc(all)]
    pub fn load_music(&mut self, _: &mut Context) {
        thread::spawn(plan_paths);
    }
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_session_start(&mut self, _: &mut Context) {
        thread::spawn(plan_paths);
    }

    fn on_became_host(&mut self, _: &mut Context, _: PlayerId) {
        thread::spawn(plan_paths);
    }
}

fn main() {}
