# A tag such as v0.1.0 builds the wheels, tries each, and attaches them to a draft release.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  wheel:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          PATH=$RUNNER_TEMP/venv/bin:$PATH
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$(pine-conform --version)" = "pine-conform ${GITHUB_REF_NAME#v}" ]
          pine-conform run --cli pine-ref input/ sort/ lua/base/
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist
  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.whl --draft --verify-tag --repo "$GITHUB_REPOSITORY" --notes 'See CHANGELOG.md.'
        env:
          GH_TOKEN: ${{ github.token }}
