# shellcheck shell=bash
# Builds for macOS with zig, and reads the results, which cannot be run here. Part of ./dev.

cross_macos() {
  need clang-19 lld-19 llvm-19
  if [[ ! -x build-tools/zig/bin/zig ]]; then
    echo "dev: installing zig in build-tools" >&2
    conda_create zig zig=0.15.2
  fi
  conda_libraries osx-arm64 zstd zlib libzlib
  conda_libraries osx-64 zstd zlib libzlib
  conda_libraries linux-64 cpp-httplib=0.18.7
  cross_configure macos-arm64
  cross_build macos-arm64
  # Without the command itself, which has no code of this processor's and would need a second libc++.
  cross_configure macos-x86_64
  cross_build macos-x86_64 --target strobo_shared strobo_static strobo_agent strobo_platform_host

  build test --target macos_ask
  MACOS_ASK=$PWD/build/tests/macos/macos_ask python3 -m unittest tests.macos.readers_test tests.macos.binaries_test
}
