# Publishes the checks of a pull request from a fork or from Dependabot, whose own token is read-only. This workflow has
# a token that can write, so it only reads the recorded run as data, and never checks out or runs the fork's code.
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
      # If the artifact is missing, go on: the next step then publishes a failure.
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
          # The event of a fork's run does not name the branch that the pull request is for.
          BRANCH: ${{ github.event.repository.default_branch }}
        working-directory: ${{ runner.temp }}
        # Without a base, every finding counts as new. --fail-on must be what ci.yml gives samebits.yml.
        run: |
          samebits history pull "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --history history || true
          base=$(samebits history path --history history --base-for run -- "$BRANCH") || true
          samebits github publish run --fail-on any --history history ${base:+--base "$base"}
