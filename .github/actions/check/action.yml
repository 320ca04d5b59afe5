name: tgorphan check
description: Fails if a Terragrunt state is orphaned, with annotations and a job summary.

inputs:
  working-directory:
    description: The folder whose units are checked.
    default: .
  base:
    description: Count only orphans that were owned at the merge base with this reference.
    default: ""
  fail-on:
    description: "`orphans`, or `resources` to tolerate empty ones."
    default: orphans
  allow-incomplete:
    description: Set to `true` to judge what could be scanned.
    default: "false"

outputs:
  exit-code:
    description: 0 if it passed, 1 if the scan failed or was incomplete, 2 if there are orphans.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run"
      env:
        CHECK_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_FAIL_ON: ${{ inputs.fail-on }}
        CHECK_ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
