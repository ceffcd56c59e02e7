# Sourced by the other scripts, from the repository's root.

# With one profile for every workspace, they share the dependencies that they have in common.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_TERM_COLOR=never

step() {
    printf '\n== [%d s] %s\n' "$SECONDS" "$*"
    "$@"
}

# Runs a command where the only interface is loopback, so that no test can reach anything else.
on_loopback() {
    unshare --net bash -c 'ip link set lo up && CARGO_NET_OFFLINE=true exec "$@"' bash "$@"
}

# Installs those of these Debian packages that are missing.
need() {
    if ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
    fi
}

# A toolchain with the standard library for other targets. It is 1.96, since conda-forge has no 1.95 for the browser.
cross_root="$PWD/target/cross"

# Installs that toolchain, and these conda-forge packages beside it.
need_cross() {
    local verb=create missing=()
    [[ -d $cross_root/conda-meta ]] && verb=install
    for package in rust=1.96.0 "$@"; do
        compgen -G "$cross_root/conda-meta/${package/=/-}-*.json" >/dev/null || missing+=("$package")
    done
    if ((${#missing[@]})); then
        micromamba "$verb" --yes --quiet --prefix "$cross_root" --channel conda-forge "${missing[@]}"
    fi
}

# Runs a command with it.
cross() {
    PATH="$cross_root/bin:$PATH" CARGO_TARGET_DIR="$cross_root/build" \
        CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
        CC_wasm32_unknown_unknown=clang AR_wasm32_unknown_unknown=ar "$@"
}
