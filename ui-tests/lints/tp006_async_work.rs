#![deny(warnings)]

use tokio::{runtime::Handle, task::JoinHandle};
use torchpass::prelude::*;

mod elsewhere {
    pub async fn end_round_later() {}

    pub fn start_timer(_: String) -> tokio::task::JoinHandle<()> {
        tokio::spawn(async {})
    }
}

#[torchpass::check]
pub async fn waits(cx: &mut Context<'_>) {
    if cx.is_host() {
        elsewhere::end_round_later().await; //~ TP006
    }
}

#[torchpass::check]
pub fn spawns(cx: &mut Context, runtime: &Handle) {
    if cx.is_host() {
        cx.spawn_task(|_| async { elsewhere::end_round_later().await }); //~ TP006
        tokio::spawn(elsewhere::end_round_later()); //~ TP006
        tokio::task::spawn_blocking(|| {}); //~ TP006
        runtime.spawn(async { elsewhere::end_round_later().await }); //~ TP006
    }
}

#[torchpass::check]
pub fn calls(cx: &mut Context, runtime: &Handle, jobs: &mut Vec<JoinHandle<()>>) {
    if cx.is_host() {
        let _later = elsewhere::end_round_later(); //~ TP006
        elsewhere::start_timer(format!("round {}", 1)); //~ TP006
        jobs.push(elsewhere::start_timer(String::new())); //~ TP006
        runtime.spawn(elsewhere::end_round_later()); //~ TP006
        (0..2).for_each(|_| drop(elsewhere::end_round_later())); //~ TP006
    }
}

fn main() {}
