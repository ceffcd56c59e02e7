use bevy::asset::LoadedFolder;

use crate::prelude::*;

#[derive(Component, Migratable, Default)]
struct Skin {
    #[sync(with = bevy_torchpass::asset)]
    textures: Handle<LoadedFolder>,
}

fn setup(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .sync_component::<Skin>();
}

#[test]
fn a_handle_arrives_as_this_machines_handle_for_the_path() {
    let mut party = Party::new(setup);
    let [host, client] = party.start();
    let load = |party: &Party, player, path: &'static str| {
        party[player].resource::<AssetServer>().load(path)
    };
    let _shifts_the_hosts_ids: Handle<LoadedFolder> = load(&party, host, "other");
    let textures = load(&party, host, "skins/red#day");
    let entity = party[host].spawn((Synced, Skin { textures })).id();
    party.settle();

    let skin = party[client]
        .get::<Skin>(party.twin(host, entity, client))
        .unwrap();
    assert_eq!(skin.textures, load(&party, client, "skins/red#day"));
}

#[test]
fn a_bad_path_from_the_host_gives_the_default_handle() {
    #[derive(Component, Migratable, Default)]
    #[migratable(rename = "Skin")]
    struct AnyPath {
        #[sync]
        textures: torchpass::AssetPath,
    }
    let mut party = Party::new(|_| ());
    let (host, config) = party.add_with(|app| _ = app.sync_component::<AnyPath>());
    party[host].commands().host_game(config);
    party.await_join(host);
    let (client, config) = party.add_with(setup);
    party.join_with(client, host, config);

    for path in [
        "fine",
        "ends#",
        "../up",
        "/etc/root",
        "bell\x07",
        "https://example.invalid/a.png",
        "mods://a",
    ] {
        let entity = party[host]
            .spawn((
                Synced,
                AnyPath {
                    textures: path.into(),
                },
            ))
            .id();
        party.settle();
        let skin = party[client]
            .get::<Skin>(party.twin(host, entity, client))
            .unwrap();
        assert_eq!(
            skin.textures == Handle::default(),
            path != "fine",
            "{path:?}"
        );
    }
}

#[test]
fn a_path_from_windows_arrives_with_slashes() {
    let mut party = Party::new(setup);
    let [host, client] = party.start();
    let textures = party[host].resource::<AssetServer>().load("skins\\red");
    let entity = party[host].spawn((Synced, Skin { textures })).id();
    party.settle();

    let skin = party[client]
        .get::<Skin>(party.twin(host, entity, client))
        .unwrap();
    assert_eq!(skin.textures.path().unwrap().to_string(), "skins/red");
}
