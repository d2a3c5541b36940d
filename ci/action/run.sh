#!/usr/bin/env bash
# Runs roledrift in the project's folder, writes the job summary, and exits as roledrift did.
set -euo pipefail

event() {
    jq --raw-output "$1" "$GITHUB_EVENT_PATH"
}

# Split at white space, and never expanded.
read -r -d '' -a words <<<"$INPUT_COMMAND $INPUT_ARGUMENTS" || true

if [[ $INPUT_COMMAND == check ]]; then
    base=${INPUT_BASE:-$(event '.merge_group.base_sha // ("origin/" + (.pull_request.base.ref // empty))')}
    [[ -z $base ]] || words+=("--base=$base")
fi

status=0
if [[ -n $INPUT_SHARD ]]; then
    part=reports/shards/$INPUT_COMMAND-${INPUT_SHARD/\//-of-}.json
    rm -f "$part"
    roledrift "${words[@]}" --shard "$INPUT_SHARD" || status=$?
    echo "exit-code=$status" >>"$GITHUB_OUTPUT"
    # What a shard found is for merge to report.
    [[ -f $part ]] && exit 0
    exit "$status"
fi

reports=$(mktemp -d "$RUNNER_TEMP/roledrift-reports.XXXXXX")
words+=(--format github --output -)
for file in report.md report.html report.json report.sarif junit.xml; do
    words+=(--output "$reports/$file")
done
roledrift "${words[@]}" || status=$?

# Or the comment would go on showing the run before this one.
if [[ ! -f $reports/report.md ]]; then
    printf '## roledrift %s: no result\n\nIt exited with %s. The log says why.\n' "$INPUT_COMMAND" "$status" >"$reports/report.md"
fi
if [[ $status == 4 && $(event '.pull_request | .head.repo.full_name != .base.repo.full_name') == true ]]; then
    cat >>"$reports/report.md" <<'NOTE'

A pull request from a fork gets no key. Run `roledrift accept` with a key of your own, and commit what it writes: that evidence passes with no call, unless the same change also drops or rewords tasks, or changes the scorer or the settings.
NOTE
fi
cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
printf 'exit-code=%s\nreports=%s\n' "$status" "$reports" >>"$GITHUB_OUTPUT"
exit "$status"
