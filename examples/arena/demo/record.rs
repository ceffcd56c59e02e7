//! What the demo's bots printed, and what follows from it. Nothing here takes the library's word:
//! pauses are timed, and lost ticks counted, from outside.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::ensure;
use torchpass::PlayerId;

use super::stage::Name;
use crate::bot::{Line, TickLine};

#[derive(Default)]
pub struct Record {
    ticks: BTreeMap<Name, Vec<(Instant, TickLine)>>,
    tickets: BTreeMap<Name, String>,
}

pub struct HostChange {
    pub new_host: Name,
    /// The longest that any survivor went from the old host's last tick to the new one's first.
    pub pause: Duration,
    /// Ticks that anyone printed under the old host, and that the new one did not start from.
    pub ticks_lost: u64,
}

impl Record {
    pub fn add(&mut self, name: Name, at: Instant, line: Line) {
        match line {
            Line::Tick(tick) => self.ticks.entry(name).or_default().push((at, tick)),
            Line::Ticket { ticket } => _ = self.tickets.insert(name, ticket),
            _ => {}
        }
    }

    pub fn id(&self, name: Name) -> Option<PlayerId> {
        Some(self.ticks.get(&name)?.first()?.1.me)
    }

    pub fn last_ticket(&self, name: Name) -> Option<String> {
        self.tickets.get(&name).cloned()
    }

    /// `None` until every survivor has a tick from the same new host.
    pub fn host_change(&self, old: Name, survivors: &[Name]) -> Option<HostChange> {
        let old = self.id(old)?;
        let new = self.ticks_of(*survivors.first()?).next_back()?.host;
        let new_host = *survivors.iter().find(|&&name| self.id(name) == Some(new))?;

        let mut pause = Duration::ZERO;
        for name in survivors {
            let ticks = self.ticks.get(name)?;
            let (stopped, _) = ticks.iter().rfind(|(_, tick)| tick.host == old)?;
            let (resumed, _) = ticks.iter().find(|(_, tick)| tick.host == new)?;
            pause = pause.max(resumed.duration_since(*stopped));
        }

        let all_ticks = self.ticks.values().flatten().map(|(_, tick)| tick);
        let last_old = all_ticks.filter(|t| t.host == old).map(|t| t.tick).max()?;
        let first_new = self.ticks_of(new_host).find(|t| t.host == new)?.tick;
        Some(HostChange {
            new_host,
            pause,
            ticks_lost: (last_old + 1).saturating_sub(first_new),
        })
    }

    /// The newest tick that all of these players printed, as `witness` printed it.
    pub fn last_common_tick(&self, witness: Name, names: &[Name]) -> Option<TickLine> {
        let has = |name, tick| self.ticks_of(name).any(|own| key(own) == key(tick));
        let mut newest_first = self.ticks_of(witness).rev();
        let common = newest_first.find(|tick| names.iter().all(|&name| has(name, tick)));
        common.cloned()
    }

    /// Fails if two players differ on a tick, and otherwise says how many ticks were compared.
    pub fn compare_digests(&self) -> anyhow::Result<usize> {
        let mut witnesses = BTreeMap::<_, Vec<(Name, &str)>>::new();
        for &name in self.ticks.keys() {
            for tick in self.ticks_of(name) {
                let others = witnesses.entry(key(tick)).or_default();
                for (other, digest) in &*others {
                    let number = tick.tick;
                    let is_same = *digest == tick.digest;
                    ensure!(is_same, "{other} and {name} differ at tick {number}");
                }
                others.push((name, &tick.digest));
            }
        }
        Ok(witnesses.values().filter(|all| all.len() > 1).count())
    }

    fn ticks_of(&self, name: Name) -> impl DoubleEndedIterator<Item = &TickLine> {
        let ticks = self.ticks.get(&name).into_iter().flatten();
        ticks.map(|(_, tick)| tick)
    }
}

/// After a crash a tick's number may be used again, so the number alone does not name it.
fn key(tick: &TickLine) -> (u32, PlayerId, u64) {
    (tick.epoch, tick.host, tick.tick)
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: Name = Name(0);
    const B: Name = Name(1);

    /// Each row is who printed a tick, at what millisecond, and its host, number and digest.
    fn record_of(rows: &[(Name, u64, Name, u64, &str)]) -> Record {
        let id = |name: Name| name.to_string().repeat(32).parse().unwrap();
        let (mut record, began) = (Record::default(), Instant::now());
        for &(name, millis, host, tick, digest) in rows {
            let line = Line::Tick(TickLine {
                me: id(name),
                host: id(host),
                epoch: host.0.into(),
                tick,
                time: 0.0,
                players: 2,
                units: 0,
                coins: 0,
                digest: digest.to_owned(),
            });
            record.add(name, began + Duration::from_millis(millis), line);
        }
        record
    }

    #[test]
    fn a_rollback_is_counted_and_is_no_disagreement() {
        let record = record_of(&[
            (A, 0, A, 7, "seven"),
            (B, 5, A, 7, "seven"),
            (A, 30, A, 8, "eight"),
            (A, 60, A, 9, "nine"),
            (B, 905, B, 8, "another eight"),
        ]);
        let change = record.host_change(A, &[B]).unwrap();
        assert_eq!((change.pause.as_millis(), change.ticks_lost), (900, 2));
        assert_eq!(record.compare_digests().unwrap(), 1);
    }

    #[test]
    fn two_digests_for_one_tick_fail_the_demo() {
        let record = record_of(&[(A, 0, A, 7, "seven"), (B, 5, A, 7, "other")]);
        let error = record.compare_digests().unwrap_err();
        assert_eq!(error.to_string(), "A and B differ at tick 7");
    }
}
