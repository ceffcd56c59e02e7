//! Views on torchpass, which works out by itself who sees what.

use torchpass::prelude::*;

use super::{Sight, Viewing};
use crate::rig::{self, Party, PlainUnit, Sessions};

/// Older backups would mean that the host is putting their work off.
const MAX_BACKUP_AGE: Duration = Duration::from_millis(500);

/// The point that a view is around.
#[derive(Migratable, Default)]
struct Lookout {
    #[sync(location)]
    at: [f32; 3],
}

pub struct Ours {
    sessions: Sessions,
    heirs: usize,
}

impl Ours {
    pub fn by_default() -> Self {
        Self::new(rig::config(), 2)
    }

    pub fn without_heirs() -> Self {
        Self::new(rig::config().heirs(0), 0)
    }

    fn new(config: Config, heirs: usize) -> Self {
        let sessions = Sessions::playing(|| rig::game().component::<Lookout>(), config);
        Self { sessions, heirs }
    }
}

impl Viewing for Ours {
    fn party(&mut self) -> &mut dyn Party {
        &mut self.sessions
    }

    fn set_views(&mut self, sights: &[Sight]) {
        for (client, sight) in sights.iter().enumerate() {
            let player = self.sessions.clients[client].me();
            let mut cx = self.sessions.host_cx();
            let lookout = cx.spawn(Lookout { at: sight.center });
            cx.set_view(player, View::around(lookout, sight.radius));
        }
    }

    fn survey(&mut self, _: &[usize], _: &[PlainUnit]) {}

    fn check_backups(&self) {
        let backups = Vec::from_iter(self.sessions.host.backups());
        let is_fresh = |age| age <= MAX_BACKUP_AGE;
        let fresh = backups.iter().filter(|it| it.age.is_some_and(is_fresh));
        assert_eq!(fresh.count(), self.heirs, "{backups:?}");
    }
}
