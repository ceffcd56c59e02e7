#![deny(warnings)]

use torchpass::prelude::*;

#[derive(Migratable, Default)]
pub struct Door {
    #[sync]
    open: bool,
    #[sync]
    angle: f32,
    #[sync]
    visitors: Vec<u32>,
}

async fn wait() -> bool {
    true
}

#[torchpass::methods]
impl Door {
    pub async fn close_later(&mut self) {
        wait().await;
        self.open = false; //~ TP005
        self.angle -= 90.0; //~ TP005
        let _visitors = &mut self.visitors; //~ TP005
        self.visitors.push(1); //~ TP005
    }

    pub async fn ask(&mut self) {
        self.open = wait().await; //~ TP005
    }

    pub async fn swing(&mut self) {
        while self.open {
            self.angle += 1.0; //~ TP005
            wait().await;
        }
    }
}

#[torchpass::check]
pub fn on_any_machine(cx: &mut Context, door: Ref<Door>) {
    cx.spawn_task(move |task| async move {
        task.sleep(Duration::from_secs(1)).await;
        task.with(move |cx| cx.get_mut(door).unwrap().open = false).await; //~ TP005
    });
}

fn main() {}
