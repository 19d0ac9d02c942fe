# Copy this to .github/workflows/, and put the owner of your copy of Trodden for OWNER.
# With `start` in trodden.yaml, Trodden starts the app. Add the steps that install it.
name: Trodden
on:
  pull_request:
  push:
    branches: [main] # What pull requests are compared with, if the project has a team.
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: trodden-${{ github.ref }}
  cancel-in-progress: true
jobs:
  flows:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/trodden@main
        with:
          key: ${{ secrets.TRODDEN_KEY }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: trodden
          path: .trodden
          include-hidden-files: true
