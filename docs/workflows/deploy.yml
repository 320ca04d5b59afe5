name: Deploy

on:
  push:
    branches: [main]

permissions: {}

# Runs wait for each other. One that was cancelled halfway would leave its locks.
concurrency:
  group: deploy-${{ github.ref }}
  cancel-in-progress: false

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production # limit it to this branch, and let only it act as DEPLOYER
    permissions:
      contents: read
      id-token: write # for workload identity federation
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # a deleted unit is destroyed with its last configuration
          persist-credentials: false
      - uses: gruntwork-io/terragrunt-action@v3 # with no command, it only installs the tools
        with:
          tg_version: 1.0.6
          tofu_version: 1.11.5
      - uses: OWNER/tgorphan/.github/actions/setup@COMMIT
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.DEPLOYER }}
      - name: Carry out the moved and removed blocks
        run: tgorphan apply --base "origin/$GITHUB_REF_NAME" --auto-approve --summary "$GITHUB_STEP_SUMMARY"
      - name: Apply the units
        run: terragrunt run --all --non-interactive apply
