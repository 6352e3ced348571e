# Frameworks and indexes change while this repository does not, so these run by the calendar.
# Wine, the sanitizers and the check of includes are here because they do not fit into CI's half hour.
name: newest
on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        command: [test newest, test corpus -m quick, test windows, test sanitize-unit, includes]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for about 35 GB of wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache/CodeQL
      - run: ./dev ${{ matrix.command }}
