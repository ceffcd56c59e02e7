use torchpass::Migratable;

#[derive(Migratable, Default, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
enum Phase {
    #[default]
    Lobby,
    Playing {
        #[sync]
        round: u8,
    },
}

fn main() {}
