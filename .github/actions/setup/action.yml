name: tgorphan setup
description: Puts tgorphan on PATH, from a release archive if this commit has one, and else from source.

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/install"
      env:
        INSTALL_REPOSITORY: ${{ github.action_repository }}
        INSTALL_REF: ${{ github.action_ref }}
