#!/usr/bin/env bash
# note.sh REPORTS: keeps one note with the report on the job's merge request. It never fails the job.
set -euo pipefail
reports=$1

# As PROJECT!NUMBER. A branch pipeline may belong to several.
requests=${CI_MERGE_REQUEST_IID:+$CI_MERGE_REQUEST_PROJECT_ID!$CI_MERGE_REQUEST_IID}
IFS=, read -r -a requests <<<"${requests:-${CI_OPEN_MERGE_REQUESTS:-}}"
# A job is cancelled when a newer one starts, whose note must stay.
[[ ${#requests[@]} != 0 && ${CI_JOB_STATUS:-} != cancel* ]] || exit 0
if [[ -z ${ROLEDRIFT_GITLAB_TOKEN:-} ]]; then
    echo "No note on the merge request, since ROLEDRIFT_GITLAB_TOKEN is not set. A job's own token cannot write one."
    exit 0
fi

marker="<!-- roledrift: ${CI_JOB_NAME//[>-]/_} -->"
answer=$(mktemp) note=$(mktemp)
trap 'rm -f "$answer" "$note"' EXIT

# api METHOD PATH [CURL_OPTION…] leaves the body in $answer and the HTTP status in $code.
api() {
    # The token comes through a pipe, so that no list of processes shows it.
    code=$(curl --silent --max-time 60 --request "$1" --output "$answer" --write-out '%{http_code}' \
        --header @<(echo "PRIVATE-TOKEN: $ROLEDRIFT_GITLAB_TOKEN") --header 'Content-Type: application/json' \
        "${@:3}" --url "$CI_API_V4_URL/$2") && [[ $code == 2?? ]]
}

warn() {
    echo "warning: the note is not up to date: HTTP status $code. ROLEDRIFT_GITLAB_TOKEN needs the role Reporter and the scope api." >&2
}

# Most merge requests touch no role, and need not hear of it.
has_news() {
    ! jq --exit-status '.error == null and (.findings | length) == 0
        and all(.results[]; .behavior == "untouched" and .error == null and (.findings | length) == 0
            and .declared_bump == "none")' "$reports/check.json" >/dev/null 2>&1
}

# keep_note PROJECT NUMBER
keep_note() {
    local notes=projects/${1//\//%2F}/merge_requests/$2/notes id page
    for ((page = 1; ; page++)); do
        api GET "$notes?sort=asc&per_page=100&page=$page" || return
        id=$(jq --arg marker "$marker" --argjson user "$user" '
            map(select(.author.id == $user and (.body // "" | startswith($marker)))) | .[0].id // empty' "$answer") || return
        [[ -z $id && $(jq length "$answer") == 100 ]] || break
    done
    if [[ -n $id ]]; then
        api PUT "$notes/$id" --data-binary "@$note"
    elif has_news; then
        api POST "$notes" --data-binary "@$note"
    fi
}

# Or the note would go on showing the run before this one.
report=$(cat "$reports/check.md" 2>/dev/null) || report=$'## roledrift check: no result\n\nThe log says why.'
# GitLab takes a line that starts with a slash for a command, and a quoted reply may have one.
printf '%s\n\n%s\n\nFor %s. [The job](%s) has the full report.\n' "$marker" "$report" "$CI_COMMIT_SHA" "$CI_JOB_URL" |
    sed 's|^/| /|' | jq --raw-input --slurp '{body: .}' >"$note"

if api GET user && user=$(jq --exit-status .id "$answer"); then
    for request in "${requests[@]}"; do
        keep_note "${request%!*}" "${request##*!}" || warn
    done
else
    warn
fi
