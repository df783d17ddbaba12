# Builds and tests each binary on its own platform, and packs them. A tag also publishes; a manual run stops before that.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, glibc: ".2.17", suites: node bun }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, glibc: ".2.17", suites: node bun }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, suites: rust library bun }
          - { target: aarch64-apple-darwin, runner: macos-15, suites: rust library bun }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suites: rust library bun }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm, suites: rust library }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup update stable && rustup target add "$TARGET"
      - run: npm ci --ignore-scripts

      - name: Build with zig, which links against an old glibc or musl
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          source "$RUNNER_TEMP/zig/bin/activate"
          pip install cargo-zigbuild==0.24.1 ziglang==0.15.2
          npm run build -- --cross-compile --target "$TARGET${{ matrix.glibc }}"
      - name: Link the C runtime in, so that Windows needs no redistributable
        if: runner.os == 'Windows'
        run: echo "RUSTFLAGS=-C target-feature=+crt-static" >>"$GITHUB_ENV"
      - name: Build
        if: runner.os != 'Linux'
        run: npm run build -- --target "$TARGET"

      - name: Check that it is stripped and needs no newer glibc
        if: matrix.glibc
        run: |
          [[ $(readelf --sections ./*.node) != *.symtab* ]]
          newest=$(readelf --version-info ./*.node | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
          printf '%s\n' "$newest" "GLIBC_${GLIBC#.}" | sort -V --check
        env:
          GLIBC: ${{ matrix.glibc }}
      - name: Test
        if: matrix.suites
        run: node scripts/test.js ${{ matrix.suites }}
      - name: Test on Alpine
        if: endsWith(matrix.target, '-musl')
        run: >-
          docker run --rm --volume "$PWD:/repo" --workdir /repo node:24-alpine
          sh -c 'apk add git && npm ci --ignore-scripts && node scripts/test.js library'

      - run: wc -c ./*.node >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.target }}
          path: "*.node"
          if-no-files-found: error
      - name: Keep the loader, which is the same for every target
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        uses: actions/upload-artifact@v4
        with:
          name: loader
          path: binding.cjs

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          merge-multiple: true
          path: binaries
      - uses: actions/download-artifact@v5
        with:
          name: loader
      - run: node scripts/release.js binaries tarballs
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: tarballs

      - name: Publish the platform packages, then the one that depends on them
        if: github.event_name == 'push'
        run: |
          main=./tarballs/opencode-native-tools-${GITHUB_REF_NAME#v}.tgz
          if [ ! -f "$main" ]; then
            echo "The tag $GITHUB_REF_NAME is not the version in package.json." >&2
            exit 1
          fi
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for tarball in ./tarballs/*-{linux,darwin,win32}-*.tgz "$main"; do
            npm publish "$tarball" --provenance --access public
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
