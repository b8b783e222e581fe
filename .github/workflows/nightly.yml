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

permissions:
  contents: read

concurrency: nightly

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # The toolchain, PyTorch's wheel and that of the baseline take about 19 GB together.
      - name: Make room
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      - name: Fetch the corpus, the findings, the history and the list of the baseline's packages
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-

      - name: Fuzz and measure
        # Less than the job's limit, so that the steps below still run.
        timeout-minutes: 340
        env:
          CAMPAIGN_TIME: ${{ inputs.time || '4h' }}
        run: |
          rm -f "$RUNNER_TEMP/nightly/pages/latest"
          exec tools/nightly "$RUNNER_TEMP/nightly" --time "$CAMPAIGN_TIME" --link

      - name: Keep them for the next night
        if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Show the summary
        if: always()
        run: cat "$RUNNER_TEMP/nightly/pages/latest/night.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the pages
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: pages-${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/nightly/pages/latest/
            ${{ runner.temp }}/nightly/pages/dashboard/
