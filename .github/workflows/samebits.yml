# The reusable workflow: build LLVM's programs for the host, build per target, run per shard, merge, publish.
# Beside those, a quick job scans the C++ source.
# docs/github.md shows how to call it.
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
        description: >-
          The Debian image that the jobs run in, or "" for none. `auto` is the configuration's `container:`, or else
          Debian 12, with Rust for a Cargo project.
        type: string
        default: auto
      runner:
        description: The runner's label.
        type: string
        default: ubuntu-24.04
      submodules:
        description: As for actions/checkout.
        type: string
        default: "false"
      stop-after:
        description: The seconds that a job may build for. The rest of GitHub's six hours is for saving the progress.
        type: number
        default: 19800
      why:
        description: Trace each cause to its pass and its source line.
        type: boolean
        default: true
      fresh:
        description: Run every case, and reuse no result of an earlier run.
        type: boolean
        default: false
      scan:
        description: "The order hazards in C++ source for which the `scan` job fails: those that are `new`, `all`, or `none`, which skips it."
        type: string
        default: new
      history-branch:
        description: The branch on which dashboard.yml keeps the history. If it is there, findings are marked against the nearest ancestor's run.
        type: string
        default: samebits-history
      fail-on:
        description: "`any` finding, or only those that are `new` against the base's run."
        type: string
        default: any
      from-source:
        description: Compile samebits in place of fetching its release. An image that you name as `container` must have Cargo.
        type: boolean
        default: false
      releases:
        description: Where to fetch the release from. By default, the releases of `repository`.
        type: string
        default: ""
    secrets:
      checkout-token:
        description: A token that can read the repository and its private submodules.
        required: false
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
    # The configuration has not been read yet, so its image is for the later jobs only.
    container: ${{ inputs.container == 'auto' && (inputs.from-source && 'rust:1-bookworm' || 'buildpack-deps:bookworm') || inputs.container }}
    permissions:
      contents: read
    outputs:
      targets: ${{ steps.matrix.outputs.targets }}
      shards: ${{ steps.matrix.outputs.shards }}
      llvm: ${{ steps.matrix.outputs.llvm }}
      cross-engine: ${{ steps.matrix.outputs.cross-engine }}
      build-image: ${{ inputs.container == 'auto' && steps.matrix.outputs.build-image || inputs.container != 'auto' && inputs.container || '' }}
      shard-image: ${{ inputs.container == 'auto' && steps.matrix.outputs.shard-image || inputs.container }}
    steps:
      # Without git, the checkout has no submodules. A cache's version depends on whether zstd is there, so it must not
      # arrive between restoring and saving.
      - &complete-image
        name: Install what the actions need
        if: job.container.id
        run: |
          if ! hash git curl zstd 2>/dev/null; then
            { apt-get update -qq && apt-get install -qq --no-install-recommends git curl zstd ca-certificates >/dev/null; } ||
              echo "::warning::git, curl and zstd could not be installed. Add them to the image."
          fi
      - &checkout
        uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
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

  # Every target needs tablegen and FileCheck, so they are built first, and handed on through the cache.
  host-llvm:
    needs: plan
    if: needs.plan.outputs.llvm != '[]'
    runs-on: ${{ inputs.runner }}
    container: ${{ needs.plan.outputs.build-image }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.plan.outputs.llvm) }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - *complete-image
      - *checkout
      - &download-samebits
        uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: .samebits-work/bin
      - &set-up-samebits
        name: Set up samebits
        env:
          JOB_CONTAINER: ${{ job.container.id }}
        run: |
          chmod +x .samebits-work/bin/samebits
          echo "$PWD/.samebits-work/bin" >>"$GITHUB_PATH"
          # A build may ask git for the project's version. In a container, git refuses: another user owns the checkout.
          printf '%s\n' GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory "GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE" >>"$GITHUB_ENV"
          if [[ $JOB_CONTAINER ]]; then echo SAMEBITS_CONTAINER=false >>"$GITHUB_ENV"; fi
      - &name-caches
        id: caches
        name: Name the caches
        run: samebits github caches --config "$CONFIG" --target "$TARGET" --install >>"$GITHUB_OUTPUT"
      - id: host-llvm
        name: Look for the host's LLVM
        if: steps.caches.outputs.host-llvm-key
        uses: actions/cache/restore@v6
        with:
          key: ${{ steps.caches.outputs.host-llvm-key }}
          path: ${{ steps.caches.outputs.host-llvm-paths }}
          lookup-only: true
      - &restore-host-progress
        name: Restore the progress of the host's LLVM
        if: steps.caches.outputs.host-llvm-key && steps.host-llvm.outputs.cache-hit != 'true'
        uses: actions/cache/restore@v6
        with:
          key: ${{ steps.caches.outputs.host-llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ steps.caches.outputs.host-llvm-key }}-progress-
          path: ${{ steps.caches.outputs.host-llvm-progress }}
      - id: build
        name: Build
        if: steps.host-llvm.outputs.cache-hit != 'true'
        env:
          STOP_AFTER: ${{ inputs.stop-after }}
        run: samebits build --config "$CONFIG" --target "$TARGET" --install --host-llvm-only --stop-after "$STOP_AFTER"
      - &see-what-finished
        id: built
        name: See what is finished
        if: always() && steps.build.outcome != 'skipped'
        run: samebits github caches --config "$CONFIG" --target "$TARGET" --install >>"$GITHUB_OUTPUT"
      - &save-host-llvm
        name: Save the host's LLVM
        if: always() && steps.built.outputs.host-llvm-key && steps.built.outputs.host-llvm-finished == 'true' && steps.host-llvm.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.caches.outputs.host-llvm-key }}
          path: ${{ steps.caches.outputs.host-llvm-paths }}
      # A cancelled job's build may still be writing, so its progress is not saved.
      - name: Save the progress of the host's LLVM
        if: ${{ !cancelled() && steps.built.outputs.host-llvm-finished == 'false' }}
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.caches.outputs.host-llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
          path: ${{ steps.caches.outputs.host-llvm-progress }}

  build:
    needs: [plan, host-llvm]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ inputs.runner }}
    container:
      image: ${{ needs.plan.outputs.build-image }}
      # cross starts containers of its own. Their storage cannot be on the job container's overlay.
      options: ${{ needs.plan.outputs.cross-engine && '--privileged --volume /var/lib/containers' || '' }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.plan.outputs.targets) }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - *complete-image
      - *checkout
      - *download-samebits
      - *set-up-samebits
      - name: Install podman for cross
        if: needs.plan.outputs.cross-engine && job.container.id
        env:
          ENGINE: ${{ needs.plan.outputs.cross-engine }}
        run: |
          packages=(podman crun)
          # The runner's Docker does not see the job container's paths, so podman stands in for it.
          if [[ $ENGINE == docker ]]; then packages+=(podman-docker); fi
          apt-get update -qq
          apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
          touch /etc/containers/nodocker
          # A job container has no systemd, and no cgroups or network to hand on.
          printf '%s\n' '[containers]' 'netns = "host"' 'cgroups = "disabled"' \
            '[engine]' 'cgroup_manager = "cgroupfs"' 'events_logger = "file"' >/etc/containers/containers.conf
      - name: Install cross
        if: needs.plan.outputs.cross-engine
        # From another folder, so that the project's Cargo settings and toolchain file do not apply.
        run: |
          cd "$RUNNER_TEMP"
          if ! command -v cross; then
            cargo install cross --version 0.2.5 --locked --debug --bin cross --root cross
            echo "$PWD/cross/bin" >>"$GITHUB_PATH"
          fi
      - *name-caches
      - name: Cache the sysroot
        uses: actions/cache@v6
        with:
          path: ~/.cache/samebits/sysroots
          key: samebits-sysroots-${{ runner.arch }}-${{ needs.plan.outputs.build-image }}-${{ matrix.target }}-${{ hashFiles(inputs.config) }}
      - id: host-llvm
        name: Restore the host's LLVM
        if: steps.caches.outputs.host-llvm-key
        uses: actions/cache/restore@v6
        with:
          key: ${{ steps.caches.outputs.host-llvm-key }}
          path: ${{ steps.caches.outputs.host-llvm-paths }}
      - *restore-host-progress
      - id: llvm
        name: Restore the target's LLVM
        if: steps.caches.outputs.llvm-key
        uses: actions/cache/restore@v6
        with:
          key: ${{ steps.caches.outputs.llvm-key }}
          path: ${{ steps.caches.outputs.llvm-paths }}
      - name: Restore the progress of the target's LLVM
        if: steps.caches.outputs.llvm-key && steps.llvm.outputs.cache-hit != 'true'
        uses: actions/cache/restore@v6
        with:
          key: ${{ steps.caches.outputs.llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ steps.caches.outputs.llvm-key }}-progress-
          path: ${{ steps.caches.outputs.llvm-progress }}
      # A colon ends the target's name, so that the prefix for x86_64 does not match x86_64-clang.
      - id: objects
        name: Restore the project's objects
        uses: actions/cache/restore@v6
        with:
          key: samebits-objects-${{ runner.arch }}-${{ needs.plan.outputs.build-image }}-${{ matrix.target }}:${{ hashFiles(inputs.config) }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            samebits-objects-${{ runner.arch }}-${{ needs.plan.outputs.build-image }}-${{ matrix.target }}:${{ hashFiles(inputs.config) }}-
            samebits-objects-${{ runner.arch }}-${{ needs.plan.outputs.build-image }}-${{ matrix.target }}:
          path: ${{ steps.caches.outputs.ccache-paths }}
      - id: build
        name: Build
        env:
          STOP_AFTER: ${{ inputs.stop-after }}
          HOST_LLVM_IS_UNFINISHED: ${{ needs.host-llvm.result != 'success' && steps.caches.outputs.host-llvm-key != '' && steps.host-llvm.outputs.cache-hit != 'true' }}
        run: |
          if [[ $HOST_LLVM_IS_UNFINISHED == true ]] && ((STOP_AFTER > 900)); then
            STOP_AFTER=900
            echo "The job host-llvm did not finish. This one goes on for $STOP_AFTER s, only to record the error or how far it got."
          fi
          touch "$RUNNER_TEMP/samebits-started"
          samebits build --config "$CONFIG" --target "$TARGET" --install --stop-after "$STOP_AFTER" --archive .samebits-work/builds
      # ccache dates each object that it uses. The others would only fill the repository's cache, once for each run.
      - name: Drop the objects that were not used
        if: runner.environment == 'github-hosted'
        env:
          OBJECTS: ${{ steps.caches.outputs.ccache-paths }}
        run: if [[ -d $OBJECTS ]]; then find "$OBJECTS" -type f ! -newer "$RUNNER_TEMP/samebits-started" -delete; fi
      - *see-what-finished
      - *save-host-llvm
      - name: Save the target's LLVM
        if: always() && steps.built.outputs.llvm-key && steps.built.outputs.llvm-finished == 'true' && steps.llvm.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.caches.outputs.llvm-key }}
          path: ${{ steps.caches.outputs.llvm-paths }}
      - name: Save the progress of the target's LLVM
        if: ${{ !cancelled() && steps.built.outputs.llvm-finished == 'false' }}
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.caches.outputs.llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
          path: ${{ steps.caches.outputs.llvm-progress }}
      # No later run can see a merge queue's caches.
      - name: Save the project's objects
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' && github.event_name != 'merge_group' }}
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.objects.outputs.cache-primary-key }}
          path: ${{ steps.caches.outputs.ccache-paths }}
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

  # The shards need the history to know which cases are flaky. They run the project's code, and so get no token to fetch it.
  history:
    needs: plan
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container == 'auto' && 'buildpack-deps:bookworm' || inputs.container }}
    permissions:
      contents: read
    steps:
      - *complete-image
      - name: Clear what a self-hosted runner has kept
        run: rm -rf samebits-past
      - uses: actions/download-artifact@v8
        with:
          name: ${{ inputs.name }}-bin
          path: samebits-past/bin
      - name: Fetch the runs, without their outputs
        working-directory: samebits-past
        env:
          GITHUB_TOKEN: ${{ github.token }}
          BRANCH: ${{ inputs.history-branch }}
        run: |
          chmod +x bin/samebits
          bin/samebits history pull "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --branch "$BRANCH" --history history ||
            echo "::warning::The history could not be read, so flaky cases get no extra runs."
          rm -rf history/objects
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-past-runs
          path: samebits-past/history
          if-no-files-found: ignore
          overwrite: true
          compression-level: 0
          retention-days: 1

  shard:
    needs: [plan, build, history]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ inputs.runner }}
    container: ${{ needs.plan.outputs.shard-image }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - *complete-image
      - uses: actions/checkout@v7
        with:
          # The run records these commits, by which the history finds its nearest ancestor with a run.
          fetch-depth: 250
          submodules: ${{ inputs.submodules }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - *download-samebits
      - *set-up-samebits
      # A pattern, because there is no such artifact without a history.
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}-past-*
          merge-multiple: true
          path: .samebits-work/history
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}-build-*
          merge-multiple: true
          path: .samebits-work/builds
      - name: Cache the sysroots
        uses: actions/cache@v6
        with:
          path: ~/.cache/samebits/sysroots
          key: samebits-sysroots-${{ runner.arch }}-${{ needs.plan.outputs.shard-image }}-all-${{ hashFiles(inputs.config) }}
      - id: caches
        name: Name the caches
        run: samebits github caches --config "$CONFIG" --install >>"$GITHUB_OUTPUT" || true
      # On a self-hosted runner, a fork's pull request may have left results. Only GitHub's cache keeps those apart.
      - name: Forget the runner's own results
        if: steps.caches.outputs.results-paths
        env:
          RESULTS: ${{ steps.caches.outputs.results-paths }}
        run: rm -rf "$RESULTS"
      - id: results
        name: Restore earlier results
        if: steps.caches.outputs.results-paths
        uses: actions/cache/restore@v6
        with:
          key: samebits-results-${{ runner.arch }}-${{ matrix.shard }}-of-${{ inputs.shards }}:${{ hashFiles(inputs.config) }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            samebits-results-${{ runner.arch }}-${{ matrix.shard }}-of-${{ inputs.shards }}:${{ hashFiles(inputs.config) }}-
            samebits-results-${{ runner.arch }}-${{ matrix.shard }}-of-${{ inputs.shards }}:
          path: ${{ steps.caches.outputs.results-paths }}
      - name: Run
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ inputs.shards }}
          WHY: ${{ inputs.why && '--why' || '' }}
          FRESH: ${{ inputs.fresh && '--fresh' || '' }}
        # Findings (exit status 1) do not fail this job, because they are judged after the merge. An incomplete shard
        # does fail it, so that it can be re-run alone.
        run: |
          samebits run --config "$CONFIG" --shard "$SHARD/$SHARDS" --install ${WHY:+"$WHY"} ${FRESH:+"$FRESH"} \
            --flaky-from .samebits-work/history --archive .samebits-work/builds --out ".samebits-work/runs/$SHARD" || test $? = 1
      # A pull request's cache is its own. Other events, such as pull_request_target, may run a fork's code and write the base's.
      - name: Save the results
        if: steps.caches.outputs.results-paths && (github.event_name == 'push' || github.event_name == 'pull_request' || github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
        uses: actions/cache/save@v6
        with:
          key: ${{ steps.results.outputs.cache-primary-key }}
          path: ${{ steps.caches.outputs.results-paths }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}-shard-${{ matrix.shard }}
          path: .samebits-work/runs
          include-hidden-files: true
          overwrite: true
          retention-days: 14

  # It builds nothing, so it annotates a change within a minute. The required status does not depend on it.
  scan:
    needs: plan
    if: inputs.scan != 'none'
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container == 'auto' && 'buildpack-deps:bookworm' || inputs.container }}
    permissions:
      contents: read
    steps:
      - *complete-image
      - uses: actions/checkout@v7
        with:
          # For the base's files.
          fetch-depth: ${{ inputs.scan == 'new' && '0' || '1' }}
          token: ${{ secrets.checkout-token || github.token }}
          persist-credentials: false
      - *download-samebits
      - *set-up-samebits
      - name: Scan
        env:
          SCAN: ${{ inputs.scan }}
          BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        # A new branch has no base, and a force-push may have dropped it. Then the last commit is the change.
        run: |
          since=()
          if [[ $SCAN == new ]]; then
            if base=$(git rev-parse -q --verify "$BASE_COMMIT^{commit}" || git rev-parse -q --verify HEAD~); then
              since=(--since "$base")
            fi
          elif [[ $SCAN != all ]]; then
            echo "::error::The input scan must be new, all or none."
            exit 2
          fi
          samebits scan --annotate "${since[@]}"

  # Users require this job's status by its name. A skipped job lets a merge through, so this one always runs.
  # Only it may write checks, so it runs none of the project's code, nor the configuration's image.
  report:
    needs: [plan, host-llvm, build, shard]
    if: always()
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container == 'auto' && 'buildpack-deps:bookworm' || inputs.container }}
    permissions:
      contents: read
      checks: write
    outputs:
      verdict: ${{ steps.publish.outputs.verdict }}
    steps:
      - *complete-image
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
        # The base is the nearest ancestor with a run. The commit and the branch count only if the ancestry ends before one.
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
        run: bin/samebits github publish merged --name "$NAME" --fail-on "$FAIL_ON" --history history ${BASE:+--base "$BASE"}
      - name: Pass only if the check and every job did
        if: always()
        env:
          CONCLUSION: ${{ steps.publish.outputs.conclusion }}
          RESULTS: >-
            plan=${{ needs.plan.result }}
            host-llvm=${{ needs.plan.outputs.llvm == '[]' && 'success' || needs.host-llvm.result }}
            build=${{ needs.build.result }}
            shard=${{ needs.shard.result }}
        run: |
          for result in $RESULTS; do
            if [[ ${result#*=} != success ]]; then
              echo "::error::The job ${result%=*} did not pass (${result#*=}). See its log, and this run's summary."
              exit 1
            fi
          done
          test "$CONCLUSION" = success
