#!/usr/bin/env bash
# usage: windows_link.sh COMPILER ARGUMENT...
# Unoptimised, the commands have tens of thousands of sections. GNU ld takes minutes over them, and lld a second.
set -euo pipefail
[[ $* == *libstrobo_profile.a* ]] || exec "$@"
runtime=$(dirname "$("$1" -print-libgcc-file-name)")
exec clang++-19 --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread -L"$runtime" "${@:2}"
