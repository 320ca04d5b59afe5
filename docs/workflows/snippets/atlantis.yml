# Add this to the server's repos.yaml. Start the server with --checkout-strategy=merge, which clones
# the history, and with --fail-on-pre-workflow-hook-error.
repos:
  - id: /.*/
    # A hook also runs for a pull request that only deletes a unit, and so has no project to plan.
    pre_workflow_hooks:
      - description: Orphaned state
        commands: plan
        run: >-
          git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*' &&
          tgorphan check --base "origin/$BASE_BRANCH_NAME"
