name: Build

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install what Qt and the window test need
        if: runner.os == 'Linux'
        run: >
          sudo apt-get update && sudo apt-get install -y xvfb xdotool libegl1 libgl1 libdbus-1-3
          libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
      - name: Install what makes the installer
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - run: python packaging/build.py --out dist --work build
      - name: Test the installer
        if: runner.os == 'Windows'
        run: build/environment-cpu/Scripts/python packaging/check_installer.py dist/grainless-windows-amd64-setup.exe
      - uses: actions/upload-artifact@v4
        with:
          name: grainless-${{ matrix.os }}
          path: dist/grainless-*
