#!/usr/bin/env bash
# install.sh SOURCE FOLDER [PROJECT]: puts roledrift in FOLDER/bin, unless it is there from the same source.
# SOURCE is GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz, or empty for the one on PATH,
# or the one that pip or npm has installed here or in the folder PROJECT.
set -euo pipefail
source=$1

if [[ -z $source ]]; then
    # A cache may hold one from an earlier source.
    rm -f "$2/bin/roledrift" "$2/source"
    command -v roledrift >/dev/null && exit 0
    for program in {"${3:-.}",.}/{.venv/bin,venv/bin,node_modules/.bin}/roledrift; do
        [[ -x $program ]] || continue
        mkdir -p "$2/bin"
        ln -s "$(cd "${program%/*}" && pwd)/roledrift" "$2/bin/roledrift"
        exit 0
    done
    echo "error: roledrift is not installed, and no source is set" >&2
    echo "  fill in the line marked '# source' in .github/actions/roledrift/action.yml or .gitlab/roledrift.yml" >&2
    exit 2
fi

mkdir -p "$2/bin"
cd "$2"
folder=$PWD
[[ -x bin/roledrift && -f source && $(<source) == "$source" ]] && exit 0

# Outside the repository, whose own Rust toolchain and cargo settings are not roledrift's.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
rm -f "$folder/bin/roledrift"

download() {
    curl --fail --location --silent --show-error --retry 3 --output "$1" --url "$2"
}

target() {
    local processor
    processor=$(uname -m)
    if [[ $(uname -s) == Darwin ]]; then
        echo "${processor/arm64/aarch64}-apple-darwin"
    elif getconf GNU_LIBC_VERSION >/dev/null 2>&1; then
        echo "$processor-unknown-linux-gnu"
    else
        echo "$processor-unknown-linux-musl"
    fi
}

# find_build URL TAG: sets $archive and $sum if that tag's release has a build for this machine.
find_build() {
    local url=${1%/} name
    [[ $url == http*://* ]] || return 1
    url=${url%.git}/releases/download/$2 name=roledrift-$2-$(target).tar.gz
    download SHA256SUMS "$url/SHA256SUMS" 2>/dev/null || return 1
    archive=$url/$name sum=$(awk -v name="$name" '$2 == name { print $1 }' SHA256SUMS)
    [[ -n $sum ]]
}

sha256() {
    if [[ $(uname -s) == Darwin ]]; then shasum -a 256; else sha256sum; fi | cut -d ' ' -f 1
}

case $source in
    *.tar.gz)
        download release.tar.gz "$source"
        tar -xzf release.tar.gz -C "$folder/bin" roledrift
        ;;
    *'#'?*)
        if find_build "${source%#*}" "${source##*#}"; then
            download release.tar.gz "$archive"
            if [[ $(sha256 <release.tar.gz) != "$sum" ]]; then
                echo "error: $archive does not have the checksum that its release lists" >&2
                exit 2
            fi
            tar -xzf release.tar.gz -C "$folder/bin" roledrift
        else
            echo "No release of $source has a build for $(target), so cargo makes one."
            CARGO_NET_GIT_FETCH_WITH_CLI=true \
                cargo install --locked --force --root "$folder" --git "${source%#*}" --rev "${source##*#}" roledrift
        fi
        ;;
    *)
        echo "error: the source must be GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz" >&2
        exit 2
        ;;
esac
"$folder/bin/roledrift" --version
printf '%s' "$source" >"$folder/source"
