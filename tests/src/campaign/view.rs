//! The game as one machine's live structs show it. Nothing here asks the replica.

use torchpass::{Context, ObjectId, PlayerId};

use super::{
    ensure,
    game::{Bank, COINS, Purse, Tag, Vase, level_number},
    journal, secrets,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct View {
    pub(super) reign: usize,
    bank_coins: u32,
    deck_serial: u32,
    alarms: u32,
    beats: u32,
    shouts: u32,
    wages: u32,
    wounds: u32,
    level: Option<usize>,
    vases: u64,
    is_paused: bool,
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
    rival: Option<ObjectId>,
    tag: Option<u32>,
}

impl View {
    pub(super) fn of(bank: &Bank, cx: &Context) -> Self {
        let row = |(purse, value): (torchpass::Ref<Purse>, &Purse)| {
            ensure!(
                5,
                value.sprite.is_some(),
                "{purse:?} lost its plain field, or had no spawn hook"
            );
            ensure!(
                2,
                value.grudge.against == value.rival,
                "{purse:?} has a handle in a plain struct that went its own way"
            );
            Row {
                object: purse.id(),
                owner: cx.owner(purse),
                coins: value.coins,
                height: value.height,
                steps: value.steps,
                hand_serial: value.hand_serial,
                friend: value.friend.id(),
                rival: value.rival.map(|sprite| {
                    let rival = cx
                        .iter::<Purse>()
                        .find(|(_, other)| other.sprite == Some(sprite));
                    let (rival, _) = rival
                        .expect("promise 2: a handle stands for one of this machine's objects");
                    rival.id()
                }),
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
        check_ledgers(bank, cx, &rows);
        let vases = cx.iter::<Vase>().filter(|(_, vase)| vase.stock > 0);
        Self {
            shouts: bank.shouts,
            wages: bank.wages_paid,
            wounds: bank.wounds,
            level: level_number(cx),
            vases: vases
                .map(|(_, vase)| u64::from(vase.prize_serial).pow(2))
                .sum(),
            is_paused: cx.is_paused(),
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

    /// As it should be once saved and loaded, when everyone is away and the clock runs.
    pub(super) fn saved(self) -> Self {
        Self {
            roster: 0,
            is_paused: false,
            ..self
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

/// Checks the sums that hold in every whole tick.
fn check_ledgers(bank: &Bank, cx: &Context, rows: &[Row]) {
    let me = cx.me();
    let owed = (bank.wages_due, bank.wounds);
    let done = (bank.wages_paid, bank.wounds_dressed);
    ensure!(
        3,
        owed == done,
        "on {me:.8}, the host's own calls came to {done:?}, not {owed:?}"
    );
    let players = rows.iter().filter_map(|row| row.object.player());
    let members: u128 =
        journal::with(|journal| players.map(|player| journal.member_bit(player)).sum());
    ensure!(
        5,
        members == bank.members,
        "{me:.8} has the state of {members:b}, not {:b}",
        bank.members
    );
    bank.check_level(cx);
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
    for (vase, value) in cx.iter::<Vase>() {
        let is_kept = value.stock > 0 && value.secret_losses == bank.secret_losses;
        let expected = (holds == Holds::All && is_kept).then_some(value.prize_serial);
        let found = secrets::serial(&value.prize);
        ensure!(
            8,
            found == expected,
            "{me:.8} shows {found:?} in {vase:?}, not {expected:?}"
        );
    }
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
