#!/usr/bin/env bash
# Prints the seconds that `cargo check` and `cargo torchpass check` take on a copy of the arena: with nothing
# changed, and after an edit. Each is the least of RUNS runs (5 by default).
set -euo pipefail
repository=$(cd "$(dirname "$0")/../.." && pwd)
runs=${RUNS:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cargo install --quiet --locked --path "$repository/cargo-torchpass" --root "$work/tools"
export PATH="$work/tools/bin:$PATH"
cp -r "$repository"/{Cargo.lock,examples} "$work"
cd "$work"
sed -e '/^members/c members = ["examples"]' -e '/^default-members/d' -e "s|path = \"|&$repository/|" \
    "$repository/Cargo.toml" >Cargo.toml

# seconds BEFORE COMMAND..
seconds() {
    local TIMEFORMAT=%R
    for run in $(seq "$runs"); do
        $1 "$run"
        { time cargo "${@:2}" --quiet --bin arena 2>&3; } 3>&2 2>&1 || exit
    done | sort -n | sed -n 1p
}
edit() { sed -i "s/self.coins += [0-9]*;/self.coins += $RANDOM$1;/" examples/arena/game/round.rs; }

printf '%-22s %10s %14s\n' '' unchanged 'after an edit'
for command in check 'torchpass check'; do
    cargo $command --quiet --bin arena
    printf '%-22s %9.2fs %13.2fs\n' "cargo $command" "$(seconds true $command)" "$(seconds edit $command)"
done
