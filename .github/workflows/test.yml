name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
        python: ["3.11"]
        include:
          - { os: ubuntu-24.04-arm, python: "3.14" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Run the tests and the static checks
        if: runner.os == 'Linux'
        # As root, the set-up installs the system libraries that Qt needs.
        run: sudo env "PATH=$PATH" .ci/run
      - name: Run the tests
        if: runner.os != 'Linux'
        run: python main.py --test -q
