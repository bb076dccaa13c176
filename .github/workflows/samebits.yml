# The reusable workflow: build per target, run per shard, merge, publish. docs/github.md shows how to call it.
name: samebits

on:
  workflow_call:
    inputs:
      repository:
        description: The public repository to take samebits from. By default, the one in the `uses:` line.
        type: string
        default: ""
      ref:
        description: Its tag or commit. By default, the one in the `uses:` line.
        type: string
        default: ""
      config:
        description: The configuration, from the repository's root.
        type: string
        default: samebits.yaml
      shards:
        description: How many jobs share the cases.
        type: number
        default: 2
      name:
        description: The overall check's name, and the start of each artifact's. Each call in a workflow needs its own.
        type: string
        default: samebits
      container:
        description: A Debian image with curl. Sysroots come from its apt sources, and Ubuntu's have no other architectures.
        type: string
        default: buildpack-deps:bookworm
      runner:
        description: The runner's label.
        type: string
        default: ubuntu-24.04
      submodules:
        description: As for actions/checkout.
        type: string
        default: "false"
      why:
        description: Trace each cause to its pass and its source line.
        type: boolean
        default: true
      history-branch:
        description: The branch on which dashboard.yml keeps the history. If it is there, findings are marked against the base's run.
        type: string
        default: samebits-history
      fail-on:
        description: "`any` finding, or only those that are `new` against the base's run."
        type: string
        default: any
      from-source:
        description: Compile samebits in place of fetching its release. The container must have Cargo.
        type: boolean
        default: false
      releases:
        description: Where to fetch the release from. By default, the releases of `repository`.
        type: string
        default: ""
    outputs:
      verdict:
        description: "`pass`, `fail` or `incomplete`."
        value: ${{ jobs.report.outputs.verdict }}

permissions: {}

defaults:
  run:
    shell: bash

env:
  CONFIG: ${{ inputs.config }}

jobs:
  plan:
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    permissions:
      contents: read
    outputs:
      targets: ${{ steps.matrix.outputs.targets }}
      shards: ${{ steps.matrix.outputs.shards }}
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules }}
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: ${{ inputs.repository || job.workflow_repository }}
          ref: ${{ inputs.ref || job.workflow_sha }}
          path: .samebits
          persist-credentials: false
      - uses: ./.samebits/.github/actions/samebits
        with:
          install-only: true
          from-source: ${{ inputs.from-source }}
          repository: ${{ inputs.repository || job.workflow_repository }}
          releases: ${{ inputs.releases }}
      - name: Keep samebits for the other jobs
        run: install -D "$RUNNER_TEMP/samebits-bin/samebits" .samebits-work/bin/samebits
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-bin
          path: .samebits-work/bin
          include-hidden-files: true
          # Only a re-run may overwrite. If a workflow calls this one twice with the same `name`, the second call must
          # fail here, or the two would merge each other's shards.
          overwrite: ${{ github.run_attempt != '1' }}
          retention-days: 14
      - id: matrix
        name: List the targets and shards
        env:
          SHARDS: ${{ inputs.shards }}
        run: samebits github matrix --config "$CONFIG" --shards "$SHARDS" >>"$GITHUB_OUTPUT"

  build:
    needs: plan
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.plan.outputs.targets) }}
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules }}
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: .samebits-work/bin
      - uses: actions/cache@v6
        with:
          path: ~/.cache/samebits/sysroots
          key: samebits-sysroots-${{ runner.arch }}-${{ inputs.container }}-${{ matrix.target }}-${{ hashFiles(inputs.config) }}
      - name: Build
        env:
          TARGET: ${{ matrix.target }}
        run: |
          # A build may ask git for the project's version. In a container, git refuses: another user owns the checkout.
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE
          chmod +x .samebits-work/bin/samebits
          .samebits-work/bin/samebits build --config "$CONFIG" --target "$TARGET" --install --archive .samebits-work/builds
      # Upload after a failed build too: its archive records the failure, so that the check can say what was missing.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-build-${{ matrix.target }}
          path: .samebits-work/builds
          include-hidden-files: true
          overwrite: true
          compression-level: 0
          retention-days: 14

  shard:
    needs: [plan, build]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules }}
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: .samebits-work/bin
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}-build-*
          merge-multiple: true
          path: .samebits-work/builds
      - uses: actions/cache@v6
        with:
          path: ~/.cache/samebits/sysroots
          key: samebits-sysroots-${{ runner.arch }}-${{ inputs.container }}-all-${{ hashFiles(inputs.config) }}
      - name: Run
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ inputs.shards }}
          WHY: ${{ inputs.why && '--why' || '' }}
        # Findings (exit status 1) do not fail this job, because they are judged after the merge. An incomplete shard
        # does fail it, so that it can be re-run alone.
        run: |
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE
          chmod +x .samebits-work/bin/samebits
          .samebits-work/bin/samebits run --config "$CONFIG" --shard "$SHARD/$SHARDS" --install ${WHY:+"$WHY"} \
            --archive .samebits-work/builds --out ".samebits-work/runs/$SHARD" || test $? = 1
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-shard-${{ matrix.shard }}
          path: .samebits-work/runs
          include-hidden-files: true
          overwrite: true
          retention-days: 14

  # Only this job may write checks, so it runs none of the project's code.
  report:
    needs: [plan, shard]
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    permissions:
      contents: read
      checks: write
    outputs:
      verdict: ${{ steps.publish.outputs.verdict }}
    steps:
      - name: Clear what a self-hosted runner has kept
        run: rm -rf samebits-report
      - uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: samebits-report/bin
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}-shard-*
          merge-multiple: true
          path: samebits-report/runs
      - name: Merge
        if: ${{ !cancelled() }}
        working-directory: samebits-report
        # If the merge goes wrong, go on: the Publish step then publishes a failure.
        run: |
          chmod +x bin/samebits
          bin/samebits merge runs/* --out merged || true
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-run
          path: samebits-report/merged
          overwrite: true
      - id: base
        name: Find the base's run
        if: ${{ !cancelled() }}
        working-directory: samebits-report
        env:
          GITHUB_TOKEN: ${{ github.token }}
          BRANCH: ${{ inputs.history-branch }}
          BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
          BASE_BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref || github.ref_name }}
        # If the history has no run of the base, every finding counts as new.
        run: |
          bin/samebits history pull "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --branch "$BRANCH" --history history ||
            echo "::warning::The history could not be read, so every finding counts as new."
          if folder=$(bin/samebits history path --history history --base-for merged -- "$BASE_COMMIT" "${BASE_BRANCH#refs/heads/}" 2>/dev/null); then
            echo "folder=$folder" >>"$GITHUB_OUTPUT"
          fi
      - id: publish
        name: Publish
        if: ${{ !cancelled() }}
        working-directory: samebits-report
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NAME: ${{ inputs.name }}
          BASE: ${{ steps.base.outputs.folder }}
          FAIL_ON: ${{ inputs.fail-on }}
        run: bin/samebits github publish merged --name "$NAME" --fail-on "$FAIL_ON" ${BASE:+--base "$BASE"}
      - name: End as the check did
        env:
          CONCLUSION: ${{ steps.publish.outputs.conclusion }}
        run: test "$CONCLUSION" = success
