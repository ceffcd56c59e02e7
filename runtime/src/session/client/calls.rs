//! Runs the calls that a frame brings, in their order with its removals.

use foldhash::HashMap;

use super::live_tick::LiveTick;
use crate::{
    ids::{ObjectId, RequestId},
    replica::{CallBody, Changes, ColumnChanges, Incoming, Invocation, Removal, TypeIndex},
    rpc::{RequestBody, RpcTarget},
    schema::FieldAccess,
    session::objects::Notify,
};

/// Where the components that went with no record of it wait in the hook queue.
type Despawned = HashMap<(TypeIndex, ObjectId), usize>;

impl LiveTick<'_> {
    /// Hooks must be held, so that their queue only grows.
    pub(super) fn run_calls(&mut self, incoming: Vec<Incoming>, changes: &Changes) {
        if incoming.is_empty() {
            return;
        }
        let despawned: Despawned = self.cx.world.objects.hooks.despawns().collect();
        for item in incoming {
            match item {
                Incoming::Call(origin, CallBody::Call(call)) => {
                    self.run_call(origin, &call, &despawned, changes)
                }
                Incoming::Call(_, CallBody::Failure(request, error)) => {
                    self.cx.report_failure(request, error)
                }
                Incoming::Removal(_, Removal { ty, object, .. }) => {
                    if self
                        .departures
                        .depart((ty, object), self.code, &mut self.cx)
                        && let Some(slot) = self.cx.world.replica.table(ty).slot(object)
                    {
                        self.run_spawn_hook(ty, slot);
                    }
                }
            }
        }
    }

    fn run_call(
        &mut self,
        origin: RequestId,
        call: &Invocation,
        despawned: &Despawned,
        changes: &Changes,
    ) {
        let (code, cx) = (self.code, &mut self.cx);
        let Some(rpc) = code
            .rpc(call)
            .filter(|rpc| rpc.spec.target != RpcTarget::Host)
        else {
            return;
        };
        if !cx
            .deliveries
            .handle_call(origin, &rpc.spec, cx.node.now().time)
        {
            if let Some(error) = cx.deliveries.report_of(origin) {
                cx.requests.push(RequestBody::Failure(origin, error));
            }
            return;
        }
        let (sender, component) = (origin.sender_or(cx.host()), (call.ty, call.object));
        cx.world.objects.borrows = (rpc.spec.target == RpcTarget::All).then(Vec::new);
        let outcome = match self.departures.target(component, code, cx) {
            Some(value) => rpc.run(value, &mut cx.scoped(call.object, sender), &call.args),
            None => code.run_call(cx, sender, rpc, call, despawned.get(&component).copied()),
        };
        if let (Err(error), RpcTarget::Owner) = (outcome, rpc.spec.target) {
            cx.deliveries.keep_report(origin, error.clone());
            cx.requests.push(RequestBody::Failure(origin, error));
        }
        for (ty, object) in cx.world.objects.borrows.take().unwrap_or_default() {
            self.undo_writes(ty, object, changes);
        }
    }

    /// The host has run the body of an `#[rpc(all)]` too, and what it wrote came with the call.
    fn undo_writes(&mut self, ty: TypeIndex, object: ObjectId, changes: &Changes) {
        let world = &mut self.cx.world;
        let Some(slot) = world.replica.table(ty).slot(object) else {
            return;
        };
        let is_mine = world.is_mine(object);
        world
            .restorer()
            .restore_fields(ty, slot, |access| !is_mine || access != FieldAccess::Owner);
        // An owner's write stands, unless the host has made it as well.
        let is_new = changes
            .rows
            .get(&ty)
            .is_some_and(|rows| rows.born.binary_search(&slot).is_ok());
        for &key in world.types.owner_fields(ty).iter().filter(|_| is_mine) {
            let is_overridden =
                |column: &ColumnChanges| column.key == key && column.overridden.contains(&slot);
            if is_new || changes.columns.iter().any(is_overridden) {
                world.restorer().restore_cells(key, &[slot], Notify::No);
            }
        }
    }
}
