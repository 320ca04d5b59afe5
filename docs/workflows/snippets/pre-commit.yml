# Add this to .pre-commit-config.yaml. It needs tgorphan on PATH, and no credentials.
repos:
  - repo: local
    hooks:
      - id: tgorphan-declare
        name: Renamed and deleted units are declared
        entry: tgorphan declare --base origin/main --check
        language: system
        # pre-commit passes no deleted files, so a filter would skip the commits that matter.
        always_run: true
        pass_filenames: false
