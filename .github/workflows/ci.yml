name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The tests configure Dovecot 2.3, which is the version in Ubuntu 24.04.
        os: [ubuntu-24.04, macos-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install Dovecot and GnuPG
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq -y --no-install-recommends dovecot-imapd gpg gpg-agent gpgsm
          echo MAILFLARE_REQUIRE_DOVECOT=1 >> "$GITHUB_ENV"
      - name: Install GnuPG
        if: runner.os == 'macOS'
        run: brew install gnupg
      - run: make check
      - run: make test
        env:
          MAILFLARE_REQUIRE_GNUPG: "1"
