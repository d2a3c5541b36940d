# Sends a release's own files to PyPI and npm once its draft is published. See ../RELEASING.md.
name: publish

on:
  release:
    types: [released]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  publish:
    strategy:
      fail-fast: false
      matrix:
        registry: [pypi, npm]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - run: gh release download "$GITHUB_REF_NAME" && sha256sum --check SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

      - if: matrix.registry == 'pypi'
        run: mkdir dist && mv ./*.whl roledrift-[0-9]*.tar.gz dist/
      - if: matrix.registry == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

      - if: matrix.registry == 'npm'
        uses: actions/setup-node@v6
        with:
          node-version: 24
      # The platforms go first, so that the main package never lacks one. A rerun skips those that are there.
      - if: matrix.registry == 'npm'
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for tarball in ./roledrift-[!0-9]*.tgz ./roledrift-[0-9]*.tgz; do
            package=$(tar -xzOf "$tarball" package/package.json | jq --raw-output '.name + "@" + .version')
            [[ -n $(npm view "$package" version 2>/dev/null) ]] || npm publish "$tarball" --access public --provenance
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
