//! The checks on views. Who should see each wolf is worked out again here, the slow way.

use std::collections::BTreeMap;

use torchpass::{Group, prelude::*};

use super::{
    ensure,
    game::{Bank, Forest, Outlook, Scout, Wolf},
    journal::{self, Journal},
    secrets,
};

const MARGIN: f32 = 1.1;

pub(super) type Wolves = BTreeMap<ObjectId, Beast>;

/// A wolf, as one machine's live structs show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Beast {
    at: [f32; 2],
    carrier: ObjectId,
    den: Option<Group>,
    hides_from: u8,
    brand: u32,
    owner: Option<PlayerId>,
}

/// The forest in one of a host's ticks.
#[derive(Default)]
pub(super) struct Sightings {
    wolves: Wolves,
    players: BTreeMap<PlayerId, Sight>,
    /// The wolf that each player's view is around, and where that last was.
    anchors: BTreeMap<PlayerId, Anchor>,
    last_transfer: Option<(PlayerId, PlayerId, u64)>,
}

/// Both lists are in order.
struct Sight {
    seen: Vec<ObjectId>,
    /// With all that is in the margin.
    allowed: Vec<ObjectId>,
}

#[derive(Clone)]
struct Anchor {
    wolf: ObjectId,
    at: [f32; 2],
    dens: Vec<Group>,
    is_gone: bool,
}

/// Without those that a client has placed and no host has.
pub(super) fn wolves(cx: &Context) -> Wolves {
    if journal::with(|journal| journal.pack.is_none()) {
        return Wolves::new();
    }
    let beast = |(wolf, it): (Ref<Wolf>, &Wolf)| {
        let (brand, owner) = (secrets::serial(&it.brand)?, cx.owner(wolf));
        Some((
            wolf.id(),
            Beast {
                at: it.at,
                carrier: it.carrier.id(),
                den: it.den,
                hides_from: it.hides_from,
                brand,
                owner,
            },
        ))
    };
    cx.iter::<Wolf>().filter_map(beast).collect()
}

/// A wolf, its carrier and so on. They may be in a circle.
fn lineage(wolf: ObjectId, wolves: &Wolves) -> impl Iterator<Item = (ObjectId, &Beast)> {
    let find = |id| Some((id, wolves.get(&id)?));
    std::iter::successors(find(wolf), move |(_, it)| find(it.carrier)).take(256)
}

/// What one player's view comes to.
struct Oracle<'a> {
    player: PlayerId,
    wolves: &'a Wolves,
    /// `None` for any distance, and for any den.
    circles: Option<(Vec<[f32; 2]>, f32)>,
    dens: Option<Vec<Group>>,
}

impl Oracle<'_> {
    fn list(&self, margin: f32) -> Vec<ObjectId> {
        let own = self
            .wolves
            .iter()
            .filter(|(_, it)| it.owner == Some(self.player));
        let carrying = Vec::from_iter(
            own.flat_map(|(&id, _)| lineage(id, self.wolves))
                .map(|(id, _)| id),
        );
        let is_seen = |&wolf: &ObjectId| {
            for (id, it) in lineage(wolf, self.wolves) {
                let is_in_den = it
                    .den
                    .zip(self.dens.as_ref())
                    .is_none_or(|(den, dens)| dens.contains(&den));
                if carrying.contains(&id) {
                    return true;
                } else if !is_in_den
                    || it.hides_from != 0 && Wolf::is_hidden_from(it.hides_from, self.player)
                {
                    return false;
                } else if !self.wolves.contains_key(&it.carrier) {
                    return self.is_near(it.at, margin);
                }
            }
            false
        };
        self.wolves.keys().copied().filter(is_seen).collect()
    }

    fn is_near(&self, [x, y]: [f32; 2], margin: f32) -> bool {
        self.circles.as_ref().is_none_or(|(centers, radius)| {
            centers.iter().any(|center| {
                (x - center[0]).powi(2) + (y - center[1]).powi(2) <= (radius * margin).powi(2)
            })
        })
    }
}

impl Sightings {
    /// Checks who the host says sees what, in the tick that it has just made.
    fn of(cx: &Context, before: Option<&Self>) -> Self {
        let forest = cx.get(Ref::<Forest>::system()).expect("systems stay");
        let mut this = Self {
            wolves: wolves(cx),
            last_transfer: forest.last_transfer,
            ..Self::default()
        };
        for (&player, outlook) in &forest.outlooks {
            let Outlook::Near { wolf, .. } = outlook else {
                continue;
            };
            let (wolf, is_present) = (wolf.id(), cx.player(player).is_some());
            let last = before
                .and_then(|it| {
                    let transfer = forest
                        .last_transfer
                        .filter(|&new| it.last_transfer != Some(new) && new.1 == player);
                    it.anchors.get(&transfer.map_or(player, |(from, ..)| from))
                })
                .filter(|it| it.wolf == wolf);
            let anchor = match lineage(wolf, &this.wolves).last() {
                Some((_, root)) if is_present => Some(Anchor {
                    wolf,
                    at: root.at,
                    dens: lineage(wolf, &this.wolves)
                        .filter_map(|(_, it)| it.den)
                        .collect(),
                    is_gone: false,
                }),
                _ => last.filter(|it| is_present || it.is_gone).map(|it| Anchor {
                    is_gone: true,
                    ..it.clone()
                }),
            };
            this.anchors.extend(anchor.map(|it| (player, it)));
        }
        for player in cx.players().map(|it| it.id()) {
            let oracle = this.oracle(player, forest, cx);
            let seen = Vec::from_iter(
                this.wolves
                    .keys()
                    .copied()
                    .filter(|&it| cx.is_in_view_of(player, it)),
            );
            let (due, allowed) = (oracle.list(1.0), oracle.list(MARGIN + 1e-4));
            // After its last tick, a host can no longer be asked.
            let seen = if cx.is_host() { seen } else { allowed.clone() };
            let wrong = seen
                .iter()
                .find(|it| !allowed.contains(it))
                .or(due.iter().find(|it| !seen.contains(it)));
            ensure!(
                11,
                wrong.is_none(),
                "{:.8} is wrong about whether {player:.8} sees {:?}, in {:?} and {:?}",
                cx.me(),
                wrong.map(|&it| Vec::from_iter(lineage(it, &this.wolves).take(4))),
                oracle.circles,
                oracle.dens
            );
            this.players.insert(player, Sight { seen, allowed });
        }
        this
    }

    fn oracle(&self, player: PlayerId, forest: &Forest, cx: &Context) -> Oracle<'_> {
        let (circles, dens) = match forest.outlooks.get(&player) {
            None => (
                forest.has_views.then(|| (Vec::new(), 0.0)),
                Some(Vec::new()),
            ),
            Some(Outlook::Everything) => (None, None),
            Some(&Outlook::Den(den)) => (None, Some(Vec::from_iter(den))),
            Some(&Outlook::Near { radius, den, .. }) => {
                let (x, y) = cx
                    .get(Ref::<Scout>::player(player))
                    .expect("a player has its state")
                    .at;
                let anchor = self.anchors.get(&player);
                let centers = anchor
                    .map(|it| it.at)
                    .into_iter()
                    .chain([[x.into(), y.into()]]);
                (
                    Some((centers.collect(), radius)),
                    Some(
                        anchor
                            .iter()
                            .flat_map(|it| &it.dens)
                            .copied()
                            .chain(den)
                            .collect(),
                    ),
                )
            }
        };
        Oracle {
            player,
            wolves: &self.wolves,
            circles,
            dens,
        }
    }

    fn shows(&self, player: PlayerId, wolf: ObjectId) -> bool {
        self.players
            .get(&player)
            .is_some_and(|it| it.seen.binary_search(&wolf).is_ok())
    }
}

/// Records the tick that a host has just made, and which wolves' secrets it may now send to whom.
pub(super) fn record_tick(reign: usize, cx: &Context) {
    if journal::with(|journal| journal.pack.is_none()) {
        return;
    }
    let tick = cx.tick().get();
    let before = journal::with(|journal| journal.sightings_before(reign, tick));
    let now = Sightings::of(cx, before.as_deref());
    journal::with(|journal| {
        for (&player, sight) in &now.players {
            let earlier = before
                .iter()
                .flat_map(|it| it.players.get(&player))
                .flat_map(|it| &it.allowed);
            for &wolf in earlier
                .filter(|it| !now.wolves.contains_key(it))
                .chain(&sight.seen)
            {
                journal
                    .last_sighted
                    .insert((wolf, player), journal.secret_holders.len());
            }
        }
        journal.sightings.insert((reign, tick), now.into());
    });
}

/// Whether a wolf has been in a player's view since this secret of it was made.
pub(super) fn has_sighted(
    journal: &Journal,
    player: PlayerId,
    wolf: ObjectId,
    serial: u32,
) -> bool {
    journal
        .last_sighted
        .get(&(wolf, player))
        .is_some_and(|&dealt| (serial as usize) < dealt)
}

/// Checks that these are all the wolves of one of a host's ticks.
pub(super) fn check_whole(found: &Wolves, reign: usize, tick: u64) {
    let made = journal::with(|journal| journal.sightings.get(&(reign, tick)).cloned());
    ensure!(
        11,
        made.is_none_or(|made| made.wolves == *found),
        "the forest is not that of tick {tick} of reign {reign}"
    );
}

/// Checks that a client has only wolves that were in its view at its tick, as they were then. Says whether it has them all.
pub(super) fn check_view(cx: &Context) -> bool {
    let (me, reign, tick) = (cx.me(), Bank::of(cx).reign, cx.tick().get());
    let made_at = |tick| journal::with(|journal| journal.sightings.get(&(reign, tick)).cloned());
    // A host that has just stepped down still has everything.
    let Some(made) = made_at(tick).filter(|_| cx.host() != me) else {
        return true;
    };
    let found = wolves(cx);
    for (&wolf, beast) in &found {
        ensure!(
            11,
            made.shows(me, wolf),
            "{me:.8} has {wolf}, which is not in its view"
        );
        let hosts = made.wolves[&wolf];
        let mut earlier = (0..=tick).rev().map_while(made_at);
        let may_wait = beast.owner != Some(me);
        let is_true = beast.at == hosts.at
            || may_wait
                && earlier.any(|it| it.wolves.get(&wolf).is_some_and(|it| it.at == beast.at));
        ensure!(
            11,
            is_true
                && hosts
                    == Beast {
                        at: hosts.at,
                        ..*beast
                    },
            "{me:.8} has {beast:?}, and the host made {hosts:?}"
        );
    }
    for (wolf, hosts) in made
        .wolves
        .iter()
        .filter(|(wolf, _)| !found.contains_key(wolf))
    {
        ensure!(
            11,
            hosts.owner != Some(me),
            "{me:.8} lacks {wolf}, which is its own"
        );
        ensure!(
            11,
            cx.owner(*wolf).is_none(),
            "{me:.8} knows who owns {wolf}"
        );
    }
    made.players
        .get(&me)
        .is_some_and(|it| it.seen.len() == found.len())
}

/// Checks that a client is told rightly whether a wolf has died.
pub(super) fn check_despawn(cx: &Context) {
    let (me, wolf, reign, tick) = (
        cx.me(),
        cx.this::<Wolf>().id(),
        Bank::of(cx).reign,
        cx.tick().get(),
    );
    journal::with(|journal| {
        if journal.process(me).reign.is_some() {
            ensure!(11, !cx.has_left_view(), "{wolf} left the view of the host");
            // One that was in no tick has no record of who would have seen it.
            let is_passing = journal
                .sightings_before(reign, tick + 1)
                .is_none_or(|it| !it.wolves.contains_key(&wolf));
            return journal.last_sighted.extend(
                cx.players()
                    .filter(|_| is_passing)
                    .map(|it| ((wolf, it.id()), usize::MAX)),
            );
        }
        let shown = journal.process(me).shown;
        let is_alive = journal
            .sightings
            .get(&(reign, tick))
            .is_some_and(|it| it.wolves.contains_key(&wolf));
        ensure!(
            11,
            cx.has_left_view() || !is_alive || wolf.is_placed(),
            "{me:.8} was told that {wolf} died"
        );
        let Some((_, since)) = shown.filter(|&(it, since)| it == reign && since < tick) else {
            return;
        };
        let mut ticks = journal
            .sightings
            .range((reign, since)..=(reign, tick))
            .map(|(_, it)| it);
        let died_in_view = !is_alive
            && ticks.all(|it| {
                it.players.contains_key(&me) && it.shows(me, wolf) == it.wolves.contains_key(&wolf)
            });
        ensure!(
            11,
            !(died_in_view && cx.has_left_view()),
            "{me:.8} was not told that {wolf} died"
        );
        journal.count(if cx.has_left_view() {
            "seen: wolves leaving a view"
        } else {
            "seen: wolves dying in a view"
        });
    });
}
