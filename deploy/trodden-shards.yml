# Like trodden.yml, on four machines at once.
name: Trodden in shards
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        number: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/trodden@main
        with:
          args: run --shard ${{ matrix.number }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.number }}
          path: .trodden/shards
          include-hidden-files: true
          overwrite: true
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: OWNER/trodden@main
        with:
          args: report --merge shards
          key: ${{ secrets.TRODDEN_KEY }}
