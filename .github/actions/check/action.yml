name: tgorphan check
description: Fails if a Terragrunt state is orphaned, with annotations, a job summary and a comment.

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
  comment:
    description: "Set to `true` to keep the report in one comment. The job needs `pull-requests: write`."
    default: "false"
  token:
    description: The token with which the comment is written.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if it passed, 1 if the scan failed or was incomplete, 2 if there are orphans.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/../setup/install"
      env:
        INSTALL_REPOSITORY: ${{ github.action_repository }}
        INSTALL_REF: ${{ github.action_ref }}
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run"
      env:
        CHECK_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        CHECK_BASE: ${{ inputs.base }}
        CHECK_FAIL_ON: ${{ inputs.fail-on }}
        CHECK_ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
    # Only this step gets the token, since a tree can read any variable with get_env.
    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment"
      env:
        COMMENT_REPORT: ${{ steps.check.outputs.report }}
        COMMENT_EXIT_CODE: ${{ steps.check.outputs.exit-code }}
        COMMENT_SUBJECT: ${{ inputs.working-directory }}
        COMMENT_PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMENT_COMMIT: ${{ github.event.pull_request.head.sha }}
        COMMENT_TOKEN: ${{ inputs.token }}
