# Runs the tests natively on each system. actionlint checks this file, but it has not been run yet.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  STROBO_WERROR: "ON"

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    # ./dev installs Debian's packages. Docker's usual filter would forbid perf clocks.
    container:
      image: debian:12
      options: --init --security-opt seccomp=unconfined --cap-add PERFMON --cap-add SYS_PTRACE
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ./dev test

  windows:
    runs-on: windows-2022
    timeout-minutes: 60
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          pacboy: >-
            gcc:p cmake:p ninja:p llvm-tools:p python:p cli11:p fmt:p rapidjson:p protozero:p zlib:p zstd:p
            cpp-httplib:p gtest:p
      - run: cmake -B build -G Ninja -DSTROBO_TESTS=ON
      - run: cmake --build build
      - run: ctest --test-dir build --output-on-failure --no-tests=error

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install ninja llvm@19 cli11 fmt rapidjson protozero zstd libdeflate cpp-httplib googletest
      # Xcode 16 keeps std::jthread, which the tests use, behind that flag.
      - run: cmake -B build -G Ninja -DSTROBO_TESTS=ON -DCMAKE_PREFIX_PATH="$(brew --prefix)" -DCMAKE_CXX_FLAGS=-fexperimental-library
      - run: cmake --build build
      - run: ctest --test-dir build --output-on-failure --no-tests=error
