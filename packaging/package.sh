# shellcheck shell=bash
# Makes the packages in build-packages, and tests each from outside the checkout. Part of ./dev.

# Debian packages whose code is compiled into every command. Their terms ask for their notices to go with it.
compiled_in=(libcli11-dev libfmt-dev rapidjson-dev libprotozero-dev)
# The same for a command that brings its own compression, HTTP and C++ runtime.
self_contained=("${compiled_in[@]}" zlib1g-dev libzstd-dev libcpp-httplib-dev g++)

# pack BUILD GENERATOR DEBIAN_PACKAGE... adds what is in build-packages/extra, and those packages' notices.
pack() {
  local name extra=$PWD/build-packages/extra prefix=.
  [[ $2 != DEB ]] || prefix=usr
  for name in "${@:3}"; do
    install -D -m 644 "/usr/share/doc/$name/copyright" "$extra/share/doc/strobo/notices/${name%-dev}.txt"
  done
  cpack --config "$1/CPackConfig.cmake" -G "$2" -B build-packages -D "CPACK_INSTALLED_DIRECTORIES=$extra;$prefix" >&2
  rm -r "$extra" build-packages/_CPack_Packages
}

test_package() { python3 -m unittest -v "${@/#/tests.package.}"; }

package_deb() {
  need dpkg-dev file
  build release
  rm -f build-packages/*.deb
  pack build DEB "${compiled_in[@]}" llvm-19-dev
  test_package installed_test.CmakeInstall installed_test.Deb fetched_test
}

package_tarball() {
  local folders=''
  conda_libraries linux-64 cpp-httplib=0.18.7
  if [[ ! -d build-tools/portable/conda-meta ]]; then
    echo "dev: installing a compiler for glibc 2.28 in build-tools" >&2
    conda_create portable gxx_impl_linux-64=12 sysroot_linux-64=2.28 zlib zstd-static lua=5.4
    # This compiler would have every program look for libraries in its own folder.
    sed -i 's/%{!static:-rpath [^}]*}//' build-tools/portable/lib/gcc/*/*/specs
  fi
  [[ $quick == OFF ]] || folders='format;unwind;platform;recorder;library;platform_host'
  cross_configure portable -DSTROBO_TESTS=ON -DSTROBO_QUICK_BUILD="$quick" -DSTROBO_FOLDERS_AS_ONE="$folders"
  cross_build portable
  rm -f build-packages/*.tar.gz
  pack build-portable TGZ "${self_contained[@]}" llvm-19-dev libdeflate-dev
  test_package installed_test.Tarball old_glibc_test
}

package_zip() {
  # shellcheck source=cross/windows.sh
  source cross/windows.sh
  configure_windows -DSTROBO_QUICK_BUILD="$quick"
  cross_build windows --target strobo strobo_shared strobo_static
  rm -f build-packages/*.zip
  install -D -t build-packages/extra/bin build-tools/win-64/Library/bin/{zlib,zstd}.dll
  pack build-windows ZIP "${self_contained[@]}" mingw-w64-common
  test_package zip_test
}

package() {
  local kind kinds=("$@") quick=${STROBO_QUICK_BUILD:-OFF}
  (($#)) || kinds=(deb tarball zip)
  rm -rf build-packages/extra
  for kind in "${kinds[@]}"; do
    [[ $(type -t "package_$kind") ]] || { echo "dev: '$kind' is not deb, tarball or zip" >&2 && exit 2; }
    "package_$kind"
  done
  ls -d build-packages/strobo*
}
