# Add these jobs to .gitlab-ci.yml. Their image needs tgorphan, git, curl and jq, and for `deploy`
# also Terragrunt and the engine.

.with-history:
  variables:
    GIT_DEPTH: "0"
  before_script:
    - git fetch --quiet --prune origin '+refs/heads/*:refs/remotes/origin/*'

orphaned-state:
  extends: .with-history
  stage: test
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - report=$(mktemp)
    - code=0
    # A tree can read any variable with get_env, so the check does not get the token.
    - >-
      env -u TGORPHAN_COMMENT_TOKEN
      tgorphan check --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --summary "$report" || code=$?
    - |
      marker='<!-- tgorphan -->'
      notes=projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes

      api() { # path, further arguments of curl
        path=$1
        shift
        curl --fail --silent --show-error --max-time 60 \
          --header "PRIVATE-TOKEN: ${TGORPHAN_COMMENT_TOKEN:-}" "$CI_API_V4_URL/$path" "$@"
      }

      # Anyone can write the marker, so only a comment by the token's own account counts.
      find_comment() {
        account=$(api user) || return
        page=1
        while listed=$(api "$notes?per_page=100&page=$page"); do
          id=$(printf %s "$listed" | jq --arg marker "$marker" --argjson account "$account" '
            map(select(.author.id == $account.id and (.body | startswith($marker))))
            | first.id // empty') || return
          if [ -n "$id" ] || [ "$(printf %s "$listed" | jq length)" -lt 100 ]; then
            echo "$id"
            return
          fi
          page=$((page + 1))
        done
        return 1
      }

      # GitLab runs a line that starts with a slash as a quick action, so none may.
      send() { # method, path
        verdict=failed
        [ "$code" != 0 ] || verdict=passed
        [ -s "$report" ] || echo '### tgorphan could not check this change' >"$report"
        {
          echo "$marker"
          sed 's|^/|\\/|' "$report"
          printf '\nThe check %s at %s. [Its log](%s) has the details.\n' "$verdict" "$CI_COMMIT_SHA" "$CI_JOB_URL"
        } | jq --raw-input --slurp '{body: .}' |
          api "$2" --request "$1" --header 'Content-Type: application/json' --data-binary @- >/dev/null
      }

      comment() {
        id=$(find_comment) || return
        if [ -n "$id" ]; then send PUT "$notes/$id"; else send POST "$notes"; fi
      }

      comment || echo 'The comment could not be written. Check TGORPHAN_COMMENT_TOKEN.' >&2
    - exit "$code"

deploy:
  extends: .with-history
  stage: deploy
  environment: production
  resource_group: production # runs wait for each other
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
  script:
    - tgorphan apply --base "origin/$CI_COMMIT_BRANCH" --auto-approve
    - terragrunt run --all --non-interactive apply
