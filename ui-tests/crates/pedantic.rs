//! A game that is clean under clippy's strictest groups, and must stay so with the macros on it.
#![deny(warnings, missing_docs, unused_qualifications, unused_results)]
#![deny(clippy::pedantic, clippy::nursery)]
#![forbid(unsafe_code, deprecated)]

use torchpass::{SnapshotReader, SnapshotWriter, prelude::*};

/// A system.
#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Round {
    #[sync(on_change = score_changed)]
    score: u32,
    #[sync]
    ends: TimeUntil,
    #[sync(hidden)]
    said: Vec<String>,
    flash: Option<u32>,
}

#[torchpass::methods]
impl Round {
    /// Adds to the score.
    #[rpc(host, permission = "referee")]
    pub fn award(&mut self, cx: &mut Context, points: u32) -> Result<(), String> {
        if self.ends.is_due(cx.now()) {
            return Err(format!("{points} came too late"));
        }
        match self.said.pop() {
            Some(line) if line.is_empty() => self.score = self.score.saturating_add(points),
            _ => self.score = u32::max(points, self.score),
        }
        Ok(())
    }

    /// Ignores its value, and does not consume its argument.
    #[rpc(all)]
    pub fn say(&mut self, _: &mut Context, text: String, _volume: u8) {
        println!("{text}");
    }

    #[host_task]
    async fn run(task: HostTask<Self>) {
        task.with(|this, _| this.score = 0).await;
    }

    const fn score_changed(&mut self, _: &mut Context, old: u32) {
        self.flash = Some(old);
    }
}

#[torchpass::check]
impl MigratableHooks for Round {
    fn on_host_update(&mut self, cx: &mut Context, _: Duration) {
        const LIMIT: usize = 8;
        self.said.truncate(LIMIT);
        match self.said.first() {
            Some(line) => self.score += u32::from(line.is_empty()),
            None => {
                self.said.push(String::new());
            }
        }
        if self.score > 9 {
            self.score = 0;
        } else {
            self.score += 1;
        }
        if self.score > 99 {
            std::process::abort();
        }
        cx.each(|other: &mut Self, cx| other.ends = TimeUntil::after(cx.now(), Duration::ZERO));
    }
}

/// One frame.
#[torchpass::check]
pub fn frame(cx: &mut Context) -> Option<u32> {
    if !cx.is_host() {
        return None;
    }
    let round = Ref::<Round>::system();
    cx.get_mut(round)?.said.clear();
    let score = cx.get(round).map_or(0, |round| round.score);
    Some(score.pow(2))
}

/// A hand-written generic type.
#[derive(Default)]
pub struct Slot<T>(T);

#[torchpass::methods]
impl<T: Default + Send + Sync + 'static> Migratable for Slot<T> {
    fn write_snapshot(&self, _: &mut SnapshotWriter) {}

    fn read_snapshot(&mut self, _: &mut SnapshotReader) {}
}

#[torchpass::methods]
impl<T: Default + Send + Sync + 'static> Slot<T> {
    /// Empties the slot.
    #[rpc(owner)]
    pub fn empty(&mut self, _: &mut Context) {
        self.0 = T::default();
    }
}

/// Has methods that take it by `&mut`.
#[derive(Debug, Migratable, Default)]
pub struct Dealer {
    #[local]
    cards: std::ops::Range<u8>,
    #[sync]
    hand: Vec<u8>,
}

/// Gets the probes for patterns and for methods.
#[torchpass::check(host)]
pub fn deal(dealer: &mut Dealer, others: &mut [Dealer]) {
    dealer.cards.nth(1).into_iter().for_each(drop);
    let card = (0..2).filter_map(|_| dealer.cards.next_back()).max();
    let Dealer { hand, .. } = dealer;
    hand.extend(card);
    others[0].hand = Vec::new();
    let _: Vec<_> = others.iter_mut().map(|Dealer { hand, .. }: &mut Dealer| hand.pop()).collect();
}

/// Clippy still sees a call that has a probe.
#[torchpass::check(host)]
#[expect(clippy::cast_possible_wrap)]
pub fn draw(dealer: &mut Dealer) -> i8 {
    dealer.cards.nth(1).unwrap_or(0) as i8
}
