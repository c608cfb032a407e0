# Pushing a tag such as v0.1.0 publishes to npm, and pushes prebuilt-v0.1.0 for git installs.
# Started by hand, it does everything but publish. Publishing needs the secret NPM_TOKEN.
name: Release

on:
  push:
    tags: ['v[0-9]*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install cargo-deny --locked && cargo deny check
      - run: npm audit --audit-level high

  # Linked by zig, which can target a glibc older than the runner's.
  build-linux:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        include:
          - { platform: linux-x64, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, target: aarch64-unknown-linux-gnu }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - run: pip install cargo-zigbuild==0.24.0 ziglang==0.15.2
      - run: scripts/release/cross-build ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with: { name: 'addon-${{ matrix.platform }}', path: prebuilt, if-no-files-found: error }

  build-native:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: npm ci --ignore-scripts && node scripts/build.mjs
        env: { MACOSX_DEPLOYMENT_TARGET: '11.0' }
      - uses: actions/upload-artifact@v4
        with: { name: 'addon-${{ matrix.runner }}', path: prebuilt, if-no-files-found: error }

  pack:
    needs: [build-linux, build-native]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { pattern: addon-*, path: prebuilt, merge-multiple: true }
      - run: npm ci --ignore-scripts && node scripts/build.mjs --no-addon
      - name: Point the package back to this repository, as npm's provenance and DSH's plugin list require
        run: npm pkg set repository.type=git repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: mkdir dist && npm pack --ignore-scripts --pack-destination dist
      - name: Install it in DSH
        run: source scripts/env && TIDELINE_TARBALL=$(ls dist/*.tgz) node --test tests/host/install.test.ts
      - uses: actions/upload-artifact@v4
        with: { name: package, path: dist, if-no-files-found: error }

  load:
    needs: pack
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { name: package, path: dist }
      - run: tar -xzf dist/*.tgz --strip-components 1
      - run: node scripts/release/smoke.ts
      - name: The same on musl
        if: runner.os == 'Linux'
        run: docker run --rm --volume "$PWD:/tideline" --workdir /tideline node:24-alpine node scripts/release/smoke.ts

  publish:
    if: github.event_name == 'push'
    needs: [test, audit, load]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/download-artifact@v5
        with: { name: package, path: dist }
      - name: The tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Publish to npm
        env: { NPM_TOKEN: '${{ secrets.NPM_TOKEN }}' }
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          case $GITHUB_REF_NAME in *-*) channel=next ;; *) channel=latest ;; esac
          npm publish ./dist/*.tgz --provenance --access public --tag "$channel"
      - name: Push the prebuilt tag
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          tag=$(scripts/release/tag dist/*.tgz)
          git push origin "refs/tags/$tag"
      - name: Attach the tarball to a release
        env: { GH_TOKEN: '${{ github.token }}' }
        run: gh release create "$GITHUB_REF_NAME" dist/*.tgz --verify-tag --generate-notes
