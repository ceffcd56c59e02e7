//! Warnings of what a game may do in every frame, and should hear of once.

use std::fmt;

use foldhash::HashSet;

#[derive(Default)]
pub(crate) struct Warnings {
    given: HashSet<(Mistake, &'static str)>,
    /// A client's step may do what only the host can, since the host runs it too.
    pub(crate) is_in_step: bool,
}

/// Each would leave machines apart, if the plugin did not undo it or say so.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mistake {
    SpawnedOnClient,
    RemovedOnClient,
    InsertedOnClient,
    MovedOnClient,
    StateSetOnClient,
    OnUnsyncedChild,
    UnderLocalParent,
    PlacedTwice,
    PlacedAgain,
    RevivedInPart,
    SentByClient,
    ViewsUndeclared,
}

impl Warnings {
    /// Warns once for each `kind` of thing, such as a type, and names the first that it happened `to`.
    pub(crate) fn warn(&mut self, mistake: Mistake, kind: &'static str, to: impl fmt::Display) {
        let is_hosts_work = matches!(
            mistake,
            Mistake::RemovedOnClient
                | Mistake::InsertedOnClient
                | Mistake::MovedOnClient
                | Mistake::SentByClient
        );
        if is_hosts_work && self.is_in_step || !self.given.insert((mistake, kind)) {
            return;
        }
        let text = match mistake {
            Mistake::SpawnedOnClient => {
                format!("{to} stays local: only the host can spawn a `Synced` entity")
            }
            Mistake::RemovedOnClient => {
                format!(
                    "`{kind}` is put back on {to}: only the host can remove or despawn what is synced"
                )
            }
            Mistake::InsertedOnClient => format!(
                "`{kind}` stays local on {to}, until the host changes: only the host can insert a synced component"
            ),
            Mistake::MovedOnClient => {
                format!(
                    "`{kind}` is put back on {to}: only the host can change a synced relationship"
                )
            }
            Mistake::StateSetOnClient => format!(
                "`{kind}` goes back to {to}: only the host sets a synced state. To quit, `leave` first, or in `OnExit`"
            ),
            Mistake::OnUnsyncedChild => {
                format!("`{kind}` stays local on {to}: its parent is `Synced`, and it must be too")
            }
            Mistake::UnderLocalParent => format!(
                "{to} is `Synced` and its parent is not, so other machines have its `Transform` and no parent"
            ),
            Mistake::PlacedTwice => {
                format!("a second entity is `Placed` as {to}, and stays local")
            }
            Mistake::PlacedAgain => format!(
                "the entity `Placed` as {to} is despawned, since that name was destroyed in this level: `set_level` starts one afresh"
            ),
            Mistake::RevivedInPart => format!(
                "the entity `Placed` as {to} is back without some local components: derive `Clone` on them, or add them in an observer of `Add`"
            ),
            Mistake::ViewsUndeclared => format!(
                "this game hides entities from players, so it needs `{to}`: without that, `OutOfView` and a new host's `Added` miss some"
            ),
            Mistake::SentByClient => {
                format!("`{kind}` was not sent to {to}: only the host can send it")
            }
        };
        tracing::warn!("{text}");
    }

    pub(crate) fn has_warned(&self, mistake: Mistake, kind: &'static str) -> bool {
        self.given.contains(&(mistake, kind))
    }
}
