# shellcheck shell=bash
# Builds the library for x86-64 and musl, and tests it with the native strobo. Part of ./dev.

cross_musl() {
  need musl-tools linux-libc-dev
  build test --target strobo
  cross_configure musl -DSTROBO_TESTS=ON
  cross_build musl
  ctest --test-dir build-musl --output-on-failure --no-tests=error --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}"
}
