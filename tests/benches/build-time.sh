#!/usr/bin/env bash
# Prints the CPU seconds that rustc takes for 200 structs of 10 fields, with serde's derives and
# with `Migratable`: the least of RUNS runs (3 by default), unoptimised, without dependencies.
#
# "check" is what an editor waits for. "build" also generates the code that a game would use: each
# struct is registered with a `Game`, or goes through bitcode in both directions.
set -euo pipefail
cd "$(dirname "$0")/../.."

runs=${RUNS:-3}
types=(u8 u32 i64 f32 bool String '[f32; 3]' 'Vec<u16>' 'Option<u32>' '(i16, i16)')
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

built=$(cargo build --quiet --package torchpass --no-default-features --message-format json)
library() { grep -o "\"[^\"]*/lib$1\(-[0-9a-f]*\)\?\.rlib\"" <<<"$built" | tail -1 | tr -d '"'; }
flags=(--edition 2024 --cap-lints allow --out-dir "$work" -L "$(dirname "$(library serde)")")
for name in bitcode serde torchpass; do
    flags+=(--extern "$name=$(library $name)")
done

# program DERIVES FIELD_ATTRIBUTE USE: a program in which `main` runs USE for each struct, as `T`.
program() {
    for s in {1..200}; do
        echo "#[derive(Default, $1)] struct S$s {"
        for f in "${!types[@]}"; do
            echo "    $2 f$f: ${types[(s + f) % 10]},"
        done
        echo "}"
    done
    echo 'fn main() { let mut game = torchpass::Game::new("", "");'
    for s in {1..200}; do
        echo "{ type T = S$s; $3 }"
    done
    echo "}"
}

program 'serde::Serialize, serde::Deserialize' '' \
    'bitcode::deserialize::<T>(&bitcode::serialize(&T::default()).unwrap());' >"$work/with_serde.rs"
program torchpass::Migratable '#[sync]' 'game = game.component::<T>();' >"$work/with_torchpass.rs"

# cpu_seconds PROGRAM EMIT
cpu_seconds() {
    local TIMEFORMAT='%U %S'
    for _ in $(seq "$runs"); do
        { time rustc "${flags[@]}" --emit "$2" "$work/$1.rs" 2>&3; } 3>&2 2>&1 || exit
    done | awk '{ print $1 + $2 }' | sort -n | sed -n 1p
}

printf '%-6s %8s %10s %6s\n' '' serde torchpass ratio
for step in check:metadata build:obj; do
    serde=$(cpu_seconds with_serde "${step#*:}")
    ours=$(cpu_seconds with_torchpass "${step#*:}")
    awk -v step="${step%:*}" -v serde="$serde" -v ours="$ours" \
        'BEGIN { printf "%-6s %7.2fs %9.2fs %6.2f\n", step, serde, ours, ours / serde }'
done
