# A tag such as v0.2.0 builds roledrift for each system, and drafts a release of the archives, wheels
# and npm tarballs. Run by hand, it only builds. Publishing the draft starts publish.yml.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, manylinux: "2_28" }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # The files that init writes are built in, and must be the same on every system.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The one build for this system. The archive and the npm tarball take their program from the wheel.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.manylinux }}
          rust-toolchain: stable
          args: --release --out wheel
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Try it, and pack it
        run: |
          program=roledrift
          [[ $TARGET == *windows* ]] && program=roledrift.exe
          mkdir package dist trial
          cp wheel/*.whl dist/
          python -m zipfile --extract dist/*.whl unpacked
          cp unpacked/*.data/scripts/"$program" README.md LICENSE-APACHE LICENSE-MIT package/
          chmod +x "package/$program"

          version=$("package/$program" --version)
          version=v${version##* }
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "$version" ]]; then
            echo "::error::the tag is $GITHUB_REF_NAME, and Cargo.toml says $version"
            exit 1
          fi
          "package/$program" -C trial init
          "package/$program" -C trial status
          # Passes with no call only if this system comes to the committed fingerprint.
          "package/$program" status --strict

          cd package
          mkdir completions schemas
          "./$program" man >roledrift.1
          "./$program" completions bash >completions/roledrift.bash
          "./$program" completions zsh >completions/_roledrift
          "./$program" completions fish >completions/roledrift.fish
          "./$program" completions powershell >completions/_roledrift.ps1
          for name in config suite adapter environments lifecycle vocabulary output; do
            "./$program" schema "$name" >"schemas/$name.json"
          done
          if [[ $TARGET == *windows* ]]; then
            7z a "../dist/roledrift-$version-$TARGET.zip" ./*
          else
            tar -czf "../dist/roledrift-$version-$TARGET.tar.gz" -- *
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: build-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: build-*
          path: builds
      - name: Pack for npm
        run: |
          programs=()
          for build in builds/*; do
            unzip -q "$build"/*.whl -d "$build/wheel"
            programs+=("${build#builds/build-}=$(find "$build"/wheel/*.data/scripts -type f)")
          done
          node npm/pack.mjs dist "${programs[@]}"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: npm-and-source
          path: dist
          if-no-files-found: error

  draft:
    needs: pack
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum roledrift-* >SHA256SUMS
      - uses: actions/attest@v4
        with:
          subject-checksums: SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes roledrift-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
