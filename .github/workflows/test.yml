name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      CARGO_INCREMENTAL: 0
      CARGO_PROFILE_DEV_DEBUG: false
    steps:
      - uses: actions/checkout@v4
      # The one in rust-toolchain.toml.
      - run: rustup toolchain install
      # The tests of compiler messages build crates of their own, offline.
      - run: cargo fetch --locked
      - run: cargo test --workspace
