#!/usr/bin/env bash
# usage: lint.sh FILE...
# Runs clang-tidy on those of the files that the usual build does not compile, each with its system's headers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian's libraries that are only headers, without the rest of /usr/include.
headers=build-lint/portable-headers
mkdir -p "$headers"
ln -sfn -t "$headers" /usr/include/{fmt,rapidjson,protozero,gtest,gmock,zlib.h,zconf.h,zstd.h}
mingw=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")/include/c++

common=(-Isrc -Iinclude -Itests -isystem "$headers" -DFMT_HEADER_ONLY)
windows=(--target=x86_64-w64-mingw32 -fms-extensions -nostdinc++ -isystem "$mingw" -isystem "$mingw/x86_64-w64-mingw32"
  -isystem build-tools/linux-64/include -Isrc/platform/x86_64 -Itests/support/windows -DSTROBO_SUSPENDS_THREADS
  -DSTROBO_UNWIND_PROCESSOR=x86 -DSTROBO_STATIC -DNAME=name -DCALLER=caller -DSTROBO_IMAGE_DIR=__FILE__)
arm64=(--target=aarch64-linux-gnu -Isrc/platform/{arm64,linux/arm64,linux/glibc} -Itests/support/arm64
  -DSTROBO_UNWIND_PROCESSOR=arm64)
native=(-Isrc/agent/linux/x86_64 -Isrc/platform/{x86_64,linux/x86_64,linux/glibc} -DSTROBO_UNWIND_PROCESSOR=x86)

# A folder's files are read as one, since most of the time goes on the system's headers.
# That is all that the first two checks would find. The third is for destructors that are empty on one system only.
left_out=-bugprone-suspicious-include,-readability-duplicate-include,-performance-trivially-destructible
declare -A groups
for file in "$@"; do
  case $file in
    */macos/*) ;; # Its headers come only with the compiler that cross/macos.sh installs.
    tests/windows/programs/*.cpp) groups[$file]=$file ;;
    src/*/windows/*.cpp | tests/*/windows/*.cpp | src/*/arm64/*.cpp) groups[${file%/*}]+=" $file" ;;
    src/*/old_versions.cpp | src/symbols/*without_llvm.cpp | tests/docs/programs/*.c | tests/*/*_in_wine.c)
      groups[$file:native]=$file
      ;;
    src/recorder/suspension/*.cpp) groups[src/recorder/windows]+=" $file" ;;
    src/platform/no_interrupts.cpp | src/library/instrumentation.cpp) groups[src/library/windows]+=" $file" ;;
  esac
done

for group in "${!groups[@]}"; do
  read -ra files <<<"${groups[$group]}"
  others=("${files[@]:1}")
  flags=("${windows[@]}")
  [[ $group != */arm64 ]] || flags=("${arm64[@]}")
  [[ $group != *:native ]] || flags=("${native[@]}")
  [[ ${files[0]} == *.c ]] || flags+=(-std=c++20)
  echo "${files[0]} -- ${common[*]} ${flags[*]} ${others[*]/#/-include $PWD/}" | sed 's/ *$//'
done | xargs -r -L1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" clang-tidy-22 --quiet --checks="$left_out"
