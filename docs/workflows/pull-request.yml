name: Orphaned state

on: pull_request

permissions:
  contents: read
  id-token: write # for workload identity federation

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # history tells a rename from a deletion
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.STATE_READER }}
      - uses: OWNER/tgorphan/.github/actions/check@COMMIT
        with:
          base: origin/${{ github.base_ref }}
