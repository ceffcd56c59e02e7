//! An object that lives for less than a tick, and is called before it goes.

use torchpass::prelude::*;

use crate::campaign::{audit, ensure};

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub(super) struct Spark {
    #[sync]
    is_out: bool,
}

impl Spark {
    pub(super) fn strike(cx: &mut Context, deed: usize) {
        let spark = cx.spawn(Self::default());
        cx.send(spark, Self::flash(deed));
        cx.get_mut(spark).expect("it was just made").is_out = true;
        cx.despawn(spark);
    }
}

#[torchpass::methods]
impl Spark {
    #[rpc(all, from_host)]
    fn flash(&mut self, cx: &mut Context, deed: usize) {
        audit::note_deed(cx.me(), deed);
    }
}

#[torchpass::check]
impl MigratableHooks for Spark {
    fn on_despawn(&mut self, cx: &mut Context) {
        ensure!(
            2,
            self.is_out,
            "{:.8} did not see a spark's last value",
            cx.me()
        );
    }
}
