#!/usr/bin/env bash
# Runs the engine's tests as 64-bit Arm code under qemu-user. docs/building.md says what it needs.
#
#   tools/arm.sh [OPTION...]    with no options for pytest, the tests of the fast CPU code
#
# The first run unpacks Debian's Python and the Arm wheels in $GRAINLESS_ARM. To start again, delete that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${GRAINLESS_ARM:-$HOME/.cache/grainless-arm}
system=$cache/debian
libraries=$cache/libraries

if [ ! -e "$cache/done" ]; then
  rm -rf "$system" "$libraries"
  mkdir -p "$cache"
  mmdebstrap --variant=extract --arch=arm64 --include=python3,libstdc++6 bookworm "$system"
  # LLVM learns the processor from this file, which qemu before 8.1 takes from the host.
  mkdir -p "$system/proc"
  printf 'processor\t: 0\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n' >"$system/proc/cpuinfo"
  # PyPI's newer builds of torch for Arm need CUDA's libraries. Qt's wheel needs a newer glibc, pyjpegxl has
  # no wheel for Arm, and pyvips has none at all but is pure Python.
  sed -E 's/^torch==.*/torch==2.10.0/; /^(pyside6-essentials|shiboken6|pytest-qt|pyjpegxl|pyvips)==/d' \
    packaging/pins/{program,development}.txt >"$cache/pins.txt"
  pip=(python3 -m pip install --no-deps --no-compile --target "$libraries")
  "${pip[@]}" --platform=manylinux{2014,_2_{24,26,27,28,31,34}}_aarch64 --python-version=3.11 \
    --only-binary=:all: --requirement "$cache/pins.txt"
  "${pip[@]}" "$(grep '^pyvips==' packaging/pins/program.txt)"
  touch "$cache/done"
fi

[ $# -gt 0 ] || set -- tests/engine/test_fast_layers.py
PYTHONPATH=$libraries:$PWD/engine:$PWD/app:$PWD/resources qemu-aarch64 -cpu neoverse-n1 -L "$system" \
  "$system/usr/bin/python3.11" -m pytest "$@"
