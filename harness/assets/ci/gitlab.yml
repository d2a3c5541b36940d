# The gate on each change, and drift in a scheduled pipeline.
# Give each carrier's key as a masked CI/CD variable. For a note on each merge request, also give
# ROLEDRIFT_GITLAB_TOKEN: an access token with the role Reporter and the scope api.
.roledrift:
  # Rust is needed only for a source that has no built release. Any image with bash, git and curl does otherwise.
  image: rust:1
  stage: "test" # stage
  needs: []
  variables:
    # GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz. If empty, the image's own roledrift is used.
    ROLEDRIFT_SOURCE: "" # source
    ROLEDRIFT_FOLDER: "." # folder
    # If this branch is protected, name another, such as roledrift-history.
    ROLEDRIFT_HISTORY_BRANCH: $CI_COMMIT_REF_NAME
    GIT_DEPTH: "0" # the base is read from git
  cache:
    - key: roledrift-program
      paths: [.roledrift-program]
      when: always
    - key: roledrift-samples-$CI_COMMIT_REF_SLUG
      paths: [$ROLEDRIFT_FOLDER/.roledrift/samples]
      when: always
  before_script:
    # Only the note needs it, and after_script gets it anew.
    - unset ROLEDRIFT_GITLAB_TOKEN
    - bash .gitlab/roledrift/install.sh "$ROLEDRIFT_SOURCE" .roledrift-program "$ROLEDRIFT_FOLDER"
    - export PATH="$CI_PROJECT_DIR/.roledrift-program/bin:$PATH"
    - reports="$CI_PROJECT_DIR/roledrift-reports"
    - cd "$ROLEDRIFT_FOLDER"
    # Committed samples would pass for the model's replies.
    - if [ -n "$(git ls-files .roledrift)" ]; then echo ".roledrift/ is committed. Run git rm -r --cached .roledrift"; exit 2; fi
  artifacts:
    when: always
    paths: [roledrift-reports/]
    reports:
      junit: roledrift-reports/*.xml

roledrift:
  extends: .roledrift
  # It must run in the same pipeline as your own tests. Where a change has both kinds, only its
  # merge request pipeline can block the merge. So keep the one rule that fits your other jobs.
  rules:
    # - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  interruptible: true
  script:
    # The first is set only in a merged results pipeline.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}"
    # A branch pipeline does not know its target.
    - if [ -z "$base" ]; then git fetch origin "$CI_DEFAULT_BRANCH"; base="$(git merge-base FETCH_HEAD HEAD)"; fi
    - roledrift check --base "$base" --output "$reports/check.xml" --output "$reports/check.md" --output "$reports/check.html" --output "$reports/check.json"
  after_script:
    - if [ -n "${ROLEDRIFT_GITLAB_TOKEN:-}" ] && ! command -v jq >/dev/null; then apt-get update -qq && apt-get install -qq jq; fi
    - bash .gitlab/roledrift/note.sh roledrift-reports

roledrift-nightly:
  extends: .roledrift
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: roledrift-history
  script:
    - history="$CI_PROJECT_DIR/.gitlab/roledrift/history.sh"
    - bash "$history" fetch "$ROLEDRIFT_HISTORY_BRANCH"
    - status=0
    - roledrift drift --output "$reports/drift.xml" --output "$reports/drift.md" --output "$reports/drift.html" || status=$?
    - bash "$history" push "$ROLEDRIFT_HISTORY_BRANCH" || status=$?
    # Catches an edit that reached this branch without the gate.
    - roledrift check --output "$reports/check.xml" --output "$reports/check.md" --output "$reports/check.html" || status=$?
    - exit "$status"
