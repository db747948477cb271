# shellcheck shell=bash
# Builds for Linux on arm64, and tests under qemu-user and on a real kernel under qemu-system. Part of ./dev.
# STROBO_CROSS_ALL=1 runs every test that can run there, instead of the part that fits in CI's time.

# The emulated machine's kernel and files. Debian's installer has the kernel, its drivers and a shell.
make_guest_image() {
  local installer=/usr/lib/debian-installer/images/12/arm64/text/debian-installer/arm64 sysroot=/usr/aarch64-linux-gnu
  local image=$PWD/build-arm64/guest tool
  local root=$image/root
  mkdir -p "$image/installer"
  [[ $image/installer/bin/busybox -nt $installer/initrd.gz ]] || zcat "$installer/initrd.gz" |
    cpio --quiet -idu -D "$image/installer" bin/busybox '*/virtio_mmio.ko' '*/virtio_console.ko'
  rm -rf "$root"
  mkdir -p "$root"/{bin,dev,proc,sys,tmp,usr}
  chmod 1777 "$root/tmp"
  ln -s ../bin "$root/usr/bin"
  ln -s "$sysroot/lib" "$root/lib"
  cp "$image/installer/bin/busybox" "$root/bin"
  for tool in sh cat env id ln mknod sleep; do ln -s busybox "$root/bin/$tool"; done
  echo 'int main(void) {}' | aarch64-linux-gnu-gcc -x c -o "$root/bin/true" - # It must work by any name.
  find "$image/installer" -name '*.ko' -exec cp {} "$root" \;
  cp build-arm64/tests/guest/guest_init "$root/init"
  {
    find "$sysroot/lib" "$PWD/build-tools/linux-aarch64/lib" -maxdepth 1 -name '*.so*' ! -name 'lib[tl]san*' ! -name 'libhwasan*'
    find "$PWD"/build-arm64/{bin,lib,examples,tests,torture} ! -type d -executable
  } | xargs -d '\n' cp -P --parents -t "$root"
  (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$image/initrd"
  ln -sf "$installer/linux" "$image/linux"
  ln -sf "$PWD/build/bin/strobo" "$image/native-strobo"
}

on_guest() { STROBO_GUEST=$PWD/build-arm64/guest STROBO_BUILD=$PWD/build-arm64 python3 -m "$@"; }

# Each of these starts a machine of its own.
arm64_library() {
  # It does not end in good time on one slow core.
  local build=$PWD/build-arm64 left_out='Profiler.TenThousandStarts*'
  echo "dev: on arm64, this test of the library is skipped: $left_out" >&2
  # The first process stands in for `strobo`, and has the native one read.
  on_guest tests.guest "'$build/tests/platform/platform_test' --gtest_brief=1" "ln -sf /init '$build/bin/strobo'" \
    "'$build/tests/library/library_test' --gtest_brief=1 '--gtest_filter=-$left_out'"
}

arm64_programs() {
  local tests=(sampling.sampling_test.{Shared,WithTheLoader} guest.control_test runtimes.api_test.{GeneratedCode,Fibers}
    runtimes.features_test.{Allocations.test_over_glibc,Files,Gauges.test_memory_follows_the_pages_that_are_touched}
    runtimes.tracing_test.UnderRecord.test_{counts_and_stacks_are_exact_through_exceptions_and_longjmp,the_same_from_clang}
    library.hosting_test.Endings.test_a_ring_file_holds_the_latest_samples_after_sigkill)
  [[ ${STROBO_CROSS_ALL:-} ]] && tests+=(runtimes.tracing_test.ByTheLibrary
    runtimes.api_test.TinyMachine.test_interpreted_compiled_and_native_frames_are_in_their_true_order)
  on_guest unittest -v "${tests[@]/#/tests.}"
}

# The part is of the cases that reach arm64's own code.
arm64_torture() {
  local run=(tests.torture --build build-arm64 run)
  if [[ ${STROBO_CROSS_ALL:-} ]]; then
    STROBO_GUEST_SVE=1 on_guest "${run[@]}" &&
      STROBO_GUEST_REAL_TIME=1 on_guest "${run[@]}" --only Strobo locks.all_for_a_minute
  else
    STROBO_GUEST_SVE=1 on_guest "${run[@]}" --only Strobo locks.all_at_once processes.children_that_die \
      calls.{a_handler_without_sa_restart_ends_read,handlers_get_the_mask_of_sigsuspend,sandbox_that_refuses_sigreturn} \
      signals.{chained_handlers,handler_changes_the_context,'long_vectors_*',nested_handlers_on_a_sigaltstack} \
      stacks.{generated_code,starts_processes_with_little_stack_left,thread_with_1_kib_left}
  fi
}

cross_arm64() {
  need g++-aarch64-linux-gnu qemu-user qemu-system-arm debian-installer-12-netboot-arm64 cpio googletest clang-19 lld \
    dmtracedump
  conda_libraries linux-aarch64 zstd zlib libzlib
  conda_libraries linux-64 cpp-httplib=0.18.7
  build test --target strobo
  cross_configure arm64 -DSTROBO_TESTS=ON
  cross_build arm64 --target guest
  make_guest_image

  local job status=0
  arm64_programs >build-arm64/programs.log 2>&1 &
  job=$!
  arm64_library || status=1
  arm64_torture || status=1
  # Under qemu-user, which has neither perf nor a true /proc, only the unwinder can run.
  ctest --test-dir build-arm64 --output-on-failure --no-tests=error -L '^(unwind|agent)$' || status=1
  wait "$job" || status=1
  cat build-arm64/programs.log
  [[ ${STROBO_CROSS_ALL:-} ]] || echo "dev: that was a part of the tests for arm64; STROBO_CROSS_ALL=1 runs them all" >&2
  return "$status"
}
