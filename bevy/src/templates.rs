//! A level is loaded once, but a rollback can bring back an entity of it that was despawned. So each
//! placed entity has a *template*: a disabled copy of its local components and children.

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityCloner, EntityHashMap},
    entity_disabling::Disabled,
    event::EventKey,
    lifecycle::{ADD, DESPAWN, DISCARD, INSERT, REMOVE},
    prelude::*,
};
use foldhash::{HashMap, HashSet};
use torchpass::ObjectId;

use crate::{
    components::{Mine, OutOfView, Owner, Placed, SyncId, Synced},
    warnings::{Mistake, Warnings},
};

/// A tree of local children is copied down to this depth.
const MAX_DEPTH: usize = 64;

pub(crate) struct Templates {
    /// Names the visit to a level that they are of.
    visit: ObjectId,
    by_object: HashMap<ObjectId, Template>,
    /// The components that the plugin inserts itself.
    synced: HashSet<ComponentId>,
    hierarchy: [ComponentId; 3],
}

struct Template {
    name: Placed,
    copy: Entity,
    local_parent: Option<Entity>,
    /// The local components that the level gave it.
    local: Vec<ComponentId>,
}

fn count_observers(world: &World, events: &[EventKey], component: ComponentId) -> usize {
    let observers = events
        .iter()
        .filter_map(|&it| world.observers().try_get_observers(it));
    let observers = observers.filter_map(|it| it.component_observers().get(&component));
    observers.map(|it| it.global_observers().len()).sum()
}

/// A copy would set off its observers, for an entity that their queries cannot find.
fn is_observed(world: &World, component: ComponentId) -> bool {
    count_observers(world, &[ADD, INSERT, DISCARD, REMOVE, DESPAWN], component) > 0
}

fn components_of(world: &World, entity: Entity) -> Vec<ComponentId> {
    let entity = world.get_entity(entity);
    entity.map_or_else(|_| Vec::new(), |it| it.archetype().components().to_vec())
}

fn local_children(world: &World, entity: Entity) -> Vec<Entity> {
    let children = world.get::<Children>(entity).into_iter().flatten().copied();
    children
        .filter(|&it| world.get::<Synced>(it).is_none())
        .collect()
}

fn cloner(world: &mut World, components: Vec<ComponentId>, moves: bool) -> EntityCloner {
    let mut builder = EntityCloner::build_opt_in(world);
    builder
        .move_components(moves)
        .without_required_components(|builder| {
            builder.allow_by_ids_if_new(components);
        });
    builder.finish()
}

impl Templates {
    pub(crate) fn new(world: &mut World, synced: impl IntoIterator<Item = ComponentId>) -> Self {
        let markers = world.register_bundle::<(Synced, Placed, SyncId, Owner, Mine, OutOfView)>();
        let markers = markers.explicit_components().to_vec();
        Self {
            visit: ObjectId::NULL,
            by_object: HashMap::default(),
            synced: synced.into_iter().chain(markers).collect(),
            hierarchy: [
                world.register_component::<ChildOf>(),
                world.register_component::<Children>(),
                world.register_component::<Disabled>(),
            ],
        }
    }

    /// What the game has placed this object as, in this visit.
    pub(crate) fn name(&self, object: ObjectId) -> Option<&Placed> {
        self.by_object.get(&object).map(|template| &template.name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    /// Drops them all, unless they are of this visit. Says whether it is a new one.
    pub(crate) fn enter(&mut self, world: &mut World, visit: ObjectId) -> bool {
        let is_new = std::mem::replace(&mut self.visit, visit) != visit;
        if is_new {
            self.clear(world);
        }
        is_new
    }

    pub(crate) fn clear(&mut self, world: &mut World) {
        for (_, template) in self.by_object.drain() {
            _ = world.try_despawn(template.copy);
        }
    }

    /// Copies an entity that the game has just placed.
    pub(crate) fn keep(&mut self, world: &mut World, object: ObjectId, entity: Entity) {
        let name = world.get::<Placed>(entity).cloned();
        let Some(name) = name.filter(|_| !self.by_object.contains_key(&object)) else {
            return;
        };
        let parent = world.get(entity).map(ChildOf::parent);
        let template = Template {
            name,
            copy: world.spawn(Disabled).id(),
            local_parent: parent.filter(|&it| world.get::<Synced>(it).is_none()),
            local: self.local_components(world, entity, true),
        };
        self.copy(world, entity, template.copy, true);
        self.by_object.insert(object, template);
    }

    /// Saves what could not be cloned, from an entity that the plugin is about to despawn.
    pub(crate) fn keep_the_rest(&self, world: &mut World, object: ObjectId, entity: Entity) {
        let template = self.by_object.get(&object);
        // The plugin has one observer of each synced type. Any other may look for the rest.
        let is_watched = |&id: &ComponentId| {
            count_observers(world, &[DISCARD, REMOVE, DESPAWN], id)
                > usize::from(self.synced.contains(&id))
        };
        if let Some(template) =
            template.filter(|_| !components_of(world, entity).iter().any(is_watched))
        {
            self.move_local(world, entity, template.copy);
        }
    }

    /// Gives a new entity what the level's own had, and its observers have not given it since.
    pub(crate) fn revive(
        &self,
        world: &mut World,
        object: ObjectId,
        entity: Entity,
        warnings: &mut Warnings,
    ) {
        let Some(template) = self.by_object.get(&object) else {
            return;
        };
        self.copy(world, template.copy, entity, false);
        self.move_local(world, template.copy, entity);
        if let Some(parent) = template
            .local_parent
            .filter(|&it| world.get_entity(it).is_ok())
            && let Ok(mut entity) = world.get_entity_mut(entity)
        {
            entity.insert_if_new(ChildOf(parent));
        }
        let has = components_of(world, entity);
        if !template.local.iter().all(|id| has.contains(id)) {
            warnings.warn(
                Mistake::RevivedInPart,
                "",
                format_args!("{:?}", template.name.name()),
            );
        }
    }

    fn local_components(&self, world: &World, entity: Entity, is_root: bool) -> Vec<ComponentId> {
        let mut all = components_of(world, entity);
        all.retain(|id| !(self.hierarchy.contains(id) || is_root && self.synced.contains(id)));
        all
    }

    /// Those that may be put on a template. The plugin's own observers do no harm there.
    fn quiet_components(&self, world: &World, entity: Entity, is_root: bool) -> Vec<ComponentId> {
        let mut local = self.local_components(world, entity, is_root);
        local.retain(|&id| match self.synced.contains(&id) {
            true => count_observers(world, &[ADD, INSERT], id) == 0,
            false => !is_observed(world, id),
        });
        local
    }

    fn move_local(&self, world: &mut World, from: Entity, to: Entity) {
        let (mut lacking, has) = (
            self.quiet_components(world, from, true),
            components_of(world, to),
        );
        lacking.retain(|id| !has.contains(id));
        if !lacking.is_empty() && world.get_entity(to).is_ok() {
            cloner(world, lacking, true).clone_entity(world, from, to);
        }
    }

    fn copy(&self, world: &mut World, from: Entity, to: Entity, is_to_template: bool) {
        if world.get_entity([from, to]).is_err() {
            return;
        }
        let mut pairs = vec![(from, to, 0)];
        let mut next = usize::from(!local_children(world, to).is_empty());
        while let Some(&(source, target, depth)) = pairs.get(next).filter(|it| it.2 < MAX_DEPTH) {
            for child in local_children(world, source) {
                let mut copy = world.spawn(ChildOf(target));
                if is_to_template {
                    copy.insert(Disabled);
                }
                pairs.push((child, copy.id(), depth + 1));
            }
            next += 1;
        }
        // The components may name one another's entities, as a skinned mesh does its joints.
        let mut copies = EntityHashMap::from_iter(pairs.iter().map(|it| (it.0, it.1)));
        for (source, target, depth) in pairs {
            let components = self.quiet_components(world, source, depth == 0);
            if !components.is_empty() && world.get_entity(target).is_ok() {
                cloner(world, components, false).clone_entity_mapped(world, source, &mut copies);
            }
        }
    }
}
