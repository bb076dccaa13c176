# A fork's pull request has a read-only token. This publishes its run with ours, as data: nothing of
# the fork's is checked out or run.
name: Checks for forks

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions: {}

jobs:
  publish:
    if: github.event.workflow_run.head_repository.full_name != github.repository || github.event.workflow_run.actor.login == 'dependabot[bot]'
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      checks: write
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/samebits
        with:
          install-only: true
          from-source: true
      # Without the artifact, the next step publishes a failure.
      - uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          name: samebits-run
          path: ${{ runner.temp }}/run
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: samebits github publish "$RUNNER_TEMP/run"
