#!/usr/bin/env bash
# Installs cargo-torchpass from this repository's last commit, and has it find the fault in a new game.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cargo install --quiet --git "file://$repository" cargo-torchpass --root tools
export PATH="$work/tools/bin:$PATH"

cargo new --quiet --lib --vcs none game
cd game
cargo add --quiet torchpass --git "file://$repository" --no-default-features
cat >src/lib.rs <<'END'
#[derive(torchpass::Migratable, Default)]
pub struct Horde { wave: u32 }

pub fn update(horde: &mut Horde, cx: &torchpass::Context) {
    if cx.is_host() { advance(horde) }
}

fn advance(horde: &mut Horde) { horde.wave += 1 }
END

cargo torchpass check --quiet --message-format short 2>&1 | tee ../said
grep -q '^src/lib.rs:8:39: warning\[TP001\]' ../said
