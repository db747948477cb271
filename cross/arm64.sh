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
  for tool in sh cat env id sleep true; do ln -s busybox "$root/bin/$tool"; done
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
