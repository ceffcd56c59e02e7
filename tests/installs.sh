#!/usr/bin/env bash
# Plays the README's game as a newcomer gets it: from this repository's last commit, and from `cargo package`.
# Then has cargo-torchpass, installed from that commit, find the fault in another.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/common.sh
repository=$PWD
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export CARGO_TARGET_DIR="$repository/target/installs" XDG_DATA_HOME="$work/data"

# Kills the host, and waits for the guest to count on.
play() {
    said() {
        for _ in {1..300}; do
            grep --only-matching --max-count=1 "$2" "$1" && return
            sleep 0.1
        done
        echo "the $1 never said \"$2\"" >&2
        return 1
    }
    trap 'kill $(jobs -p)' EXIT
    "$1" >host &
    local host=$! ticket
    ticket=$(said host 'join with: .*')
    "$1" "${ticket#join with: }" >guest &
    said guest 'join with'
    said host '^3 points'
    kill -KILL $host
    said guest '^6 points'
    ! grep '^[12] points' guest
}
export -f play

new_game() {
    cargo new --quiet --vcs none "$work/$1"
    cd "$work/$1"
    awk '/^```/ { if (inside) exit; inside = /rust/; next } inside' "$repository/README.md" >src/main.rs
}

build_and_play() {
    cargo build --quiet
    on_loopback bash -euc 'play "$0"' "$CARGO_TARGET_DIR/debug/$(basename "$PWD")"
}

step cargo package --locked --quiet --no-verify -p torchpass-lints -p torchpass-macros -p torchpass -p bevy_torchpass -p cargo-torchpass
mkdir "$work/packages"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar --extract --touch --file "$package" --directory "$work/packages"
done
new_game from_packages
echo '[patch.crates-io]' >>Cargo.toml
for name in torchpass-lints torchpass-macros; do
    echo "$name.path = '$(echo "$work/packages/$name"-*)'" >>Cargo.toml
done
cargo add --quiet --path "$work"/packages/torchpass-[0-9]*
step build_and_play

new_game from_git
cargo add --quiet torchpass --git "file://$repository"
step build_and_play

step cargo install --quiet --debug --git "file://$repository" cargo-torchpass --root "$work/tools"
new_game faulty
cargo add --quiet torchpass --git "file://$repository" --no-default-features
rm src/main.rs
cat >src/lib.rs <<'END'
#[derive(torchpass::Migratable, Default)]
pub struct Horde { wave: u32 }

pub fn update(horde: &mut Horde, cx: &torchpass::Context) {
    if cx.is_host() { advance(horde) }
}

fn advance(horde: &mut Horde) { horde.wave += 1 }
END
PATH="$work/tools/bin:$PATH" cargo torchpass check --quiet --message-format short 2>&1 | tee said
grep -q '^src/lib.rs:8:39: warning\[TP001\]' said
