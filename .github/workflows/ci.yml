name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  debian-12:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests open perf events, make namespaces and mount file systems.
      options: --privileged --init
    steps:
      - name: Install git, without which the checkout has no history
        run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests build the last release
      - uses: actions/cache@v4
        with:
          path: ~/.cache/perfregion
          key: clang-tidy-${{ github.sha }}
          restore-keys: clang-tidy-
      - name: Let root use the checkout, and normal users measure their own processes
        run: |
          git config --system --add safe.directory '*'
          echo 2 > /proc/sys/kernel/perf_event_paranoid
      - run: .ci/run
