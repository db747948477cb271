#!/usr/bin/env bash
# usage: wine.sh BUILD_FOLDER PROGRAM [ARGUMENT...]
# Runs a Windows program in that build's own Wine prefix, where it finds zlib, zstd and Strobo's libraries.
set -euo pipefail
build=$(readlink -f "$1")
tools=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../build-tools")
export WINEPREFIX=$build/wine WINEPATH="$tools/win-64/Library/bin;$build/bin"
export WINEDLLOVERRIDES="mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d" WINEDEBUG=${WINEDEBUG:--all}
# Wine takes the encoding of file names from the locale.
export LC_ALL=C.UTF-8
# Debian's Wine has no preloader, so Linux now and then puts its heap where Windows' shared data must go, and it exits
# with status 1 before the program starts. Some containers forbid turning random addresses off.
if setarch -R true 2>/dev/null; then exec setarch -R wine "${@:2}"; fi
exec wine "${@:2}"
