name: Orphaned state

on: pull_request

permissions: {}

# A newer push replaces the run, so that an older report cannot overwrite its comment.
concurrency:
  group: tgorphan-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write # for workload identity federation
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # history tells a rename from a deletion
          persist-credentials: false
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.STATE_READER }}
      - uses: OWNER/tgorphan/.github/actions/check@COMMIT
        with:
          base: origin/${{ github.base_ref }}
          comment: true

  # A fork's pull request gets no credentials, so git alone must tell whether a block is missing.
  fork:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/tgorphan/.github/actions/setup@COMMIT
      - run: tgorphan declare --base "origin/$GITHUB_BASE_REF" --check
