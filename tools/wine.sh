#!/usr/bin/env bash
# Runs Grainless under Wine, with Windows Python and the Windows wheels. docs/building.md says what it needs.
#
#   tools/wine.sh test [OPTION...]    the tests, with any options for pytest
#   tools/wine.sh build [FOLDER]      the packaged program and its installer, each tested
#   tools/wine.sh python [WORD...]    Python, in an environment that has Grainless
#   tools/wine.sh run PROGRAM ...     any Windows program
#
# The first run sets Wine up in $GRAINLESS_WINE. To start again, delete that folder.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
cache=${GRAINLESS_WINE:-$HOME/.cache/grainless-wine}
system=$cache/debian
drive=$cache/prefix/drive_c

# Runs a program in Debian 13, which sees the checkout, the test data, /tmp and the current folder.
in_debian() {
  local shared=() path
  for path in /tmp "$checkout" "$cache" "$PWD"; do
    shared+=(--bind "$path" "$path")
  done
  for path in /etc/hosts /etc/resolv.conf /etc/ssl/certs /sys ${GRAINLESS_DATA:+"$GRAINLESS_DATA"}; do
    shared+=(--ro-bind "$path" "$path")
  done
  bwrap --bind "$system" / --dev /dev --proc /proc "${shared[@]}" "$@"
}

wine() {
  # Wine's ucrtbase lacks functions that NumPy calls, with its vcomp140 LibRaw develops a black picture,
  # and torch's OpenMP cannot read its list of cores. After a crash, Wine's debugger would wait for a click.
  in_debian env -u PYTHONPATH LC_ALL=C.UTF-8 WINEPREFIX="$cache/prefix" WINEDEBUG="${WINEDEBUG:--all}" \
    WINEPATH='C:\Python\Library\bin' \
    WINEDLLOVERRIDES='ucrtbase,vcomp140,mscms=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' \
    KMP_AFFINITY=disabled PIP_COMPILE=false /usr/bin/wine "$@"
}

# Runs a step of the set-up, unless it has finished before.
once() {
  if [ ! -e "$cache/$1.done" ]; then
    "$1" >&2
    touch "$cache/$1.done"
  fi
}

install_wine() {
  rm -rf "$system"
  mmdebstrap --variant=essential --include=wine,wine64,fonts-dejavu-core,libxcursor1,libxrender1 trixie "$system"
  wine wineboot --init
  cp "$system"/usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf "$drive/windows/Fonts"
}

install_python() {
  CONDA_OVERRIDE_WIN=10 micromamba create --yes --channel conda-forge --platform win-64 \
    --prefix "$drive/Python" python=3.11
}

# Microsoft's C runtime is a part of Windows, and the packaged program looks for it there.
install_c_runtime() {
  cp "$drive/Python/ucrtbase.dll" "$drive/windows/system32"
}

# Qt links two libraries of Windows: Wine has no icuuc, and its mscms lacks functions. These stand-ins
# lie in Wine's system folder, from which PyInstaller takes nothing.
install_stand_ins() {
  local name
  for name in icuuc mscms; do
    printf 'int %s(void) { return 0; }\n' GetColorProfileFromHandle CloseColorProfile WcsCreateIccProfile \
      OpenColorProfileW | x86_64-w64-mingw32-gcc -shared -x c - -o "$drive/windows/system32/$name.dll"
  done
}

python() {
  wine 'C:\Python\python.exe' -c 'import pathlib, sys; sys.path.insert(0, sys.argv[1]); import bootstrap
bootstrap.ensure_environment(pathlib.Path("C:/environment"), ["program", "development"])' "Z:$checkout/packaging"
  wine 'C:\environment\Scripts\python.exe' "$@"
}

# Wine cannot start Debian's makensis, so the installer's script is compiled afterwards.
# It is made as a 64-bit program, which is all that this Wine runs.
build() {
  wine 'C:\Python\python.exe' "Z:$checkout/packaging/build.py" --out "Z:$1" --work 'C:\build'
  makensis -V2 "-XTarget amd64-unicode" "$1/installer.nsi"
  python "Z:$checkout/packaging/check_installer.py" "Z:$1/grainless-windows-amd64-setup.exe"
}

if [ -z "${DISPLAY:-}" ]; then
  exec xvfb-run --auto-servernum --server-args='-screen 0 1600x1000x24' "$0" "$@"
fi
mkdir -p "$cache"
once install_wine
once install_python
once install_c_runtime
once install_stand_ins
case ${1:-} in
  test) cd "$checkout" && python -m pytest "${@:2}" ;;
  build) build "$(realpath --canonicalize-missing "${2:-dist}")" ;;
  python) python "${@:2}" ;;
  run) wine "${@:2}" ;;
  *) echo "usage: $0 test|build|python|run ..." >&2 && exit 2 ;;
esac
