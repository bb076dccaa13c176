# The reusable workflow that follows samebits.yml: it adds the run to the history's branch, and deploys the dashboard to
# GitHub Pages. It runs none of the project's code. docs/dashboard.md shows how to call it.
name: samebits dashboard

on:
  workflow_call:
    inputs:
      name:
        description: As given to samebits.yml.
        type: string
        default: samebits
      history-branch:
        description: The branch that holds the history. It is made on the first run. As given to samebits.yml, and another for each `name`.
        type: string
        default: samebits-history
      keep:
        description: How many runs stay.
        type: number
        default: 200
      pages:
        description: Deploy the dashboard. It takes the place of whatever else the repository has on Pages.
        type: boolean
        default: true
      runner:
        description: The runner's label. It needs git.
        type: string
        default: ubuntu-24.04
      from-source:
        description: As for samebits.yml. It counts only if this runner cannot start the samebits that tested, and then needs Cargo.
        type: boolean
        default: false
      releases:
        description: As for samebits.yml. It counts only if this runner cannot start the samebits that tested.
        type: string
        default: ""

permissions: {}

defaults:
  run:
    shell: bash

env:
  BRANCH: ${{ inputs.history-branch }}

jobs:
  # This job has no concurrency group, because GitHub cancels all but one of the jobs waiting in a group, and their runs
  # would be lost. `history push` copes with simultaneous pushes itself.
  keep:
    runs-on: ${{ inputs.runner }}
    permissions:
      contents: write
    steps:
      - &clear
        name: Clear what a self-hosted runner has kept
        run: rm -rf samebits-dashboard
      - &download-samebits
        uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: samebits-dashboard/bin
      # The tests may have run on another architecture. This runner then installs a samebits of its own.
      - &try-samebits
        id: tested
        name: Try the samebits that tested
        working-directory: samebits-dashboard/bin
        run: |
          chmod +x samebits
          if ./samebits --version; then
            echo "$PWD" >>"$GITHUB_PATH"
            echo starts=true >>"$GITHUB_OUTPUT"
          fi
      - &check-out-samebits
        if: steps.tested.outputs.starts != 'true'
        uses: actions/checkout@v7
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: samebits-dashboard/source
          persist-credentials: false
      - &install-samebits
        if: steps.tested.outputs.starts != 'true'
        uses: ./samebits-dashboard/source/.github/actions/samebits
        with:
          install-only: true
          from-source: ${{ inputs.from-source }}
          repository: ${{ job.workflow_repository }}
          releases: ${{ inputs.releases }}
      - uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-run
          path: samebits-dashboard/run
      - name: Add the run to the history
        working-directory: samebits-dashboard
        env:
          GITHUB_TOKEN: ${{ github.token }}
          KEEP: ${{ inputs.keep }}
        run: |
          samebits history import run --history history
          samebits history push "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --branch "$BRANCH" --keep "$KEEP" --history history

  # Here a cancelled job loses nothing: the one that remains pulls the history when it starts, and so has every run.
  pages:
    needs: keep
    if: ${{ inputs.pages }}
    runs-on: ${{ inputs.runner }}
    concurrency: samebits-pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    permissions:
      contents: read
      pages: write
      id-token: write
    steps:
      - *clear
      - *download-samebits
      - *try-samebits
      - *check-out-samebits
      - *install-samebits
      - name: Export the dashboard
        working-directory: samebits-dashboard
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          samebits history pull "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --branch "$BRANCH" --history history
          samebits dashboard --history history --export site
      - uses: actions/upload-pages-artifact@v5
        with:
          # The name includes the attempt, because a re-run job is not allowed to reuse an artifact's name.
          name: ${{ inputs.name }}-pages-${{ github.run_attempt }}
          path: samebits-dashboard/site
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ inputs.name }}-pages-${{ github.run_attempt }}
