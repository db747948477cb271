# shellcheck shell=bash
# Builds for Windows x64 with MinGW, and tests under Wine. Part of ./dev.

configure_windows() {
  need wine wine64 g++-mingw-w64-x86-64-posix clang-19 clang-tools-19 lld-19 llvm-19 googletest dmtracedump
  conda_libraries win-64 zstd zlib libzlib
  conda_libraries linux-64 cpp-httplib=0.18.7 # Only a header, which Debian does not ship whole.
  cross_configure windows -DCMAKE_CXX_FLAGS_RELWITHDEBINFO='-O2 -g1' "$@"
}

cross_windows() {
  configure_windows -DSTROBO_TESTS=ON -DSTROBO_QUICK_BUILD=ON
  cross_build windows
  build test --target strobo

  # A server that stays saves seconds in every test. It is started here so that it holds none of CTest's pipes.
  local status=0 prefix=$PWD/build-windows/wine
  mkdir -p "$prefix"
  LC_ALL=C.UTF-8 WINEPREFIX=$prefix wineserver -p </dev/null >/dev/null 2>&1 || true
  cross/wine.sh build-windows wineboot -i </dev/null >/dev/null 2>&1
  ctest --test-dir build-windows --output-on-failure --no-tests=error \
    --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" || status=$?
  WINEPREFIX=$prefix wineserver -k || true
  return "$status"
}
