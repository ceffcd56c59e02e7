//! The game as one machine's live structs show it. Nothing here asks the replica.

use torchpass::{Context, ObjectId, PlayerId};

use super::{
    ensure,
    game::{Bank, COINS, Purse, Tag},
    secrets,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct View {
    pub(super) reign: usize,
    bank_coins: u32,
    deck_serial: u32,
    alarms: u32,
    beats: u32,
    /// Sums, since the whole of each would be slow to keep for every tick.
    receipts: u64,
    roster: u64,
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Row {
    pub(super) object: ObjectId,
    pub(super) owner: Option<PlayerId>,
    coins: u32,
    height: f32,
    steps: u32,
    hand_serial: u32,
    friend: ObjectId,
    tag: Option<u32>,
}

impl View {
    pub(super) fn of(bank: &Bank, cx: &Context) -> Self {
        let row = |(purse, value): (torchpass::Ref<Purse>, &Purse)| {
            ensure!(
                5,
                value.was_greeted,
                "{purse:?} lost its plain field, or had no spawn hook"
            );
            Row {
                object: purse.id(),
                owner: cx.owner(purse),
                coins: value.coins,
                height: value.height,
                steps: value.steps,
                hand_serial: value.hand_serial,
                friend: value.friend.id(),
                tag: cx.get(purse.sibling::<Tag>()).map(|tag| tag.number),
            }
        };
        let mut rows: Vec<Row> = cx.iter::<Purse>().map(row).collect();
        rows.sort_unstable_by_key(|row| row.object);
        let coins = bank.coins + rows.iter().map(|row| row.coins).sum::<u32>();
        ensure!(
            2,
            coins == COINS,
            "{:.8} sees {coins} coins of {COINS}",
            cx.me()
        );
        Self {
            reign: bank.reign,
            bank_coins: bank.coins,
            deck_serial: bank.deck_serial,
            alarms: bank.alarms,
            beats: bank.beats,
            receipts: sum(bank
                .receipts
                .iter()
                .flat_map(|(&sender, &bits)| [sender as u64, bits])),
            roster: sum(cx.players().map(|player| player.join_order())),
            rows,
        }
    }

    /// Whether this is `made`, but for the owner fields of `me`, which may be ahead of any host's.
    pub(super) fn shows(mut self, made: &Self, me: PlayerId) -> Result<(), String> {
        for (row, hosts) in self.rows.iter_mut().zip(&made.rows) {
            if row.owner == Some(me) {
                row.steps = hosts.steps;
            }
        }
        if self == *made {
            return Ok(());
        }
        match self
            .rows
            .iter()
            .zip(&made.rows)
            .find(|(row, hosts)| row != hosts)
        {
            Some((row, hosts)) => Err(format!("it has {row:?}, and the host made {hosts:?}")),
            None => Err(format!("it has {self:?}, and the host made {made:?}")),
        }
    }
}

fn sum(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, |sum, number| {
        (sum.rotate_left(5) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// Which secrets a machine's live structs should hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    All,
    Own,
    None,
}

pub(super) fn check_secrets(bank: &Bank, cx: &Context, holds: Holds) {
    let me = cx.me();
    let expected = (holds == Holds::All).then_some(bank.deck_serial);
    let found = secrets::serial(&bank.deck);
    ensure!(
        8,
        found == expected,
        "{me:.8} shows deck {found:?}, not {expected:?}"
    );
    for (purse, value) in cx.iter::<Purse>() {
        let is_shown = holds == Holds::All || holds == Holds::Own && cx.owner(purse) == Some(me);
        let (found, expected) = (
            secrets::serial(&value.hand),
            is_shown.then_some(value.hand_serial),
        );
        ensure!(
            8,
            found == expected,
            "{me:.8} shows {found:?} in {purse:?}, not {expected:?}"
        );
    }
}
