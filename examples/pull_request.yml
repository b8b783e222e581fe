# Gates a pull request against its base. Copy this file to .github/workflows/ in the repository of your back end, or of your
# fork of a target, and set the three variables below.
name: exportfuzz

on: pull_request

permissions:
  contents: read

env:
  # Give a Git URL with a commit, or the address of a wheel that you have built for this PyTorch.
  EXPORTFUZZ: ${{ vars.EXPORTFUZZ }}
  # Both builds get exactly these, so that only your change differs.
  TARGETS: torch==2.14.1 apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.16 numpy==2.5.4
  # This file has to import your back end from its installed package.
  PIPELINES: head/pipeline.py

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          path: head
          persist-credentials: false

      - uses: actions/checkout@v7
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      # Two builds of PyTorch and exportfuzz's compiler take about 18 GB together.
      - name: Make room
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      - name: Install both builds, and exportfuzz beside the new one
        run: |
          read -ra targets <<<"$TARGETS"
          for side in head base; do
            python -m venv "$RUNNER_TEMP/$side"
            "$RUNNER_TEMP/$side/bin/pip" install "${targets[@]}" "./$side"
          done
          "$RUNNER_TEMP/head/bin/pip" install "${EXPORTFUZZ:?Set the repository variable EXPORTFUZZ}"

      - name: Look for regressions
        run: |
          "$RUNNER_TEMP/head/bin/exportfuzz" run --baseline "$RUNNER_TEMP/base/bin/python" \
            --pipelines "$PIPELINES" --time 5m --out findings

      - name: Show the summary
        if: always() && hashFiles('findings/summary.md')
        run: cat findings/summary.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the findings
        if: failure() && hashFiles('findings/summary.md')
        uses: actions/upload-artifact@v7
        with:
          name: findings-${{ github.run_attempt }}
          path: findings
