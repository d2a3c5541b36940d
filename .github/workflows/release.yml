# A tag such as v0.1.0 builds roledrift for each system, and drafts a release of the archives.
# Run by hand, it only builds.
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
          # A build needs the glibc that it was made on. The container keeps that at 2.35, whatever the runner has.
          - { runner: ubuntu-24.04, container: "buildpack-deps:jammy", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy", target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      # The files that init writes are built in, and must be the same on every system.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Set the container up as a runner is
        if: matrix.container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - run: cargo build --release --locked --target "$TARGET"
      - name: Try it, and pack it
        run: |
          program=roledrift
          [[ $TARGET == *windows* ]] && program=roledrift.exe
          mkdir package dist trial
          cp "target/$TARGET/release/$program" README.md LICENSE-APACHE LICENSE-MIT package/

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
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum roledrift-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes roledrift-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
