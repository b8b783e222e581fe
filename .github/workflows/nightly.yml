# The steps are those of tools/nightly; this file only carries its folder from night to night.
name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long the campaign runs
        default: 4h
      accept:
        description: Run no night, but accept the last one. Give its name, as in its summary's heading.

permissions:
  contents: read

concurrency: nightly

env:
  REMOTE: ${{ github.server_url }}/${{ github.repository }}

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    outputs:
      folder: ${{ steps.folder.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # The toolchain, PyTorch's wheel and that of the baseline take about 19 GB together.
      - name: Make room
        timeout-minutes: 10
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      - name: Fetch the corpus, the findings, the history and the baselines
        id: fetch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          tools/nightly_branch fetch "$REMOTE" "$RUNNER_TEMP/nightly"
          [[ -n $(ls "$RUNNER_TEMP/nightly") ]] || echo first=yes >>"$GITHUB_OUTPUT"

      # Earlier releases kept the folder in the cache.
      - name: Take over a cached folder
        if: steps.fetch.outputs.first
        uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/nightly
          key: nightly-${{ github.run_id }}
          restore-keys: nightly-

      - name: Accept the last night
        if: inputs.accept
        env:
          NIGHT: ${{ inputs.accept }}
        run: tools/nightly "$RUNNER_TEMP/nightly" --accept "$NIGHT"

      - name: Fuzz and measure
        if: ${{ !inputs.accept }}
        # Less than the job's limit, so that the steps below still run.
        timeout-minutes: 335
        env:
          CAMPAIGN_TIME: ${{ inputs.time || '4h' }}
        run: |
          rm -f "$RUNNER_TEMP/nightly/pages/latest"
          exec tools/nightly "$RUNNER_TEMP/nightly" --time "$CAMPAIGN_TIME" --link

      - name: Pack the folder, however the night went
        id: pack
        if: always() && steps.fetch.outcome == 'success'
        run: tools/nightly_branch pack "$RUNNER_TEMP/nightly" "$RUNNER_TEMP/night.bundle"

      - name: Hand it to the job that keeps it
        id: folder
        if: always() && steps.pack.outcome == 'success'
        uses: actions/upload-artifact@v7
        with:
          name: folder-${{ github.run_attempt }}
          path: ${{ runner.temp }}/night.bundle

      - name: Show the summary
        if: always() && !inputs.accept
        run: cat "$RUNNER_TEMP/nightly/pages/latest/night.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the pages
        if: always() && !inputs.accept
        uses: actions/upload-artifact@v7
        with:
          name: pages-${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/nightly/pages/latest/
            ${{ runner.temp }}/nightly/pages/dashboard/

  # This is a job of its own, so that the packages which a night installs never run beside a token that may write.
  keep:
    needs: nightly
    if: always() && needs.nightly.outputs.folder
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ needs.nightly.outputs.folder }}
          merge-multiple: true
          path: ${{ runner.temp }}

      - name: Add the night to the branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          tools/nightly_branch push "$RUNNER_TEMP/night.bundle" "$REMOTE"
