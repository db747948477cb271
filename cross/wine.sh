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
exec wine "${@:2}"
