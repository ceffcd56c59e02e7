//! Tells every player how old the heirs' backups are.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    ids::{LocalTime, PlayerId},
    replica::{Backup, Replica},
    replication::FrameSender,
    session::event_queue::EventQueue,
};

const LATE_AFTER: Duration = Duration::from_secs(2);
/// A backup's age falls with each that arrives, which must not make a warning blink.
const LATENESS_LINGERS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct BackupWatch(BTreeMap<PlayerId, Watch>);

struct Watch {
    heir_since: LocalTime,
    late_at: Option<LocalTime>,
}

impl BackupWatch {
    pub(super) fn publish(
        &mut self,
        sender: &FrameSender,
        replica: &mut Replica,
        events: &mut EventQueue,
        now: LocalTime,
    ) {
        let (tick, session) = (replica.open_tick(), &mut replica.session);
        let heirs = session.heirs().to_vec();
        self.0.retain(|heir, _| heirs.contains(heir));
        for heir in Vec::from_iter(
            session
                .backups
                .iter()
                .map(|(&heir, _)| heir)
                .filter(|it| !heirs.contains(it)),
        ) {
            let old = session.backups.remove(&heir);
            events.backup_changed(heir, old, session);
        }
        for heir in heirs {
            let watch = self.0.entry(heir).or_insert(Watch {
                heir_since: now,
                late_at: None,
            });
            let ticks = sender.acknowledged_whole(heir).map(|made| tick.since(made));
            let age = ticks.map(|ticks| {
                session
                    .step()
                    .saturating_mul(ticks.try_into().unwrap_or(u32::MAX))
            });
            if age.unwrap_or(now - watch.heir_since) > LATE_AFTER {
                watch.late_at = Some(now);
            }
            let is_late = watch.late_at.is_some_and(|at| now - at < LATENESS_LINGERS);
            let old = session.backups.get(&heir).copied();
            session.backups.set(heir, Backup { heir, age, is_late });
            events.backup_changed(heir, old, session);
        }
    }
}
