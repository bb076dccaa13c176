# The action: installs samebits, then builds, runs and publishes in one job. docs/github.md shows how to use it.
name: samebits
description: Builds a compiler for several architectures, runs it under QEMU, compares the outputs and publishes checks.

inputs:
  config:
    description: The configuration, from the workspace.
    default: samebits.yaml
  name:
    description: The overall check's name.
    default: samebits
  base:
    description: The folder of a run to mark findings against.
    default: ""
  fail-on:
    description: "`any` finding, or only those that are `new` against the base."
    default: any
  why:
    description: With `true`, trace each cause to its pass and its source line.
    default: "true"
  fresh:
    description: With `true`, run every case, and reuse no result of an earlier run.
    default: "false"
  stop-after:
    description: The seconds that it may build for. The rest of GitHub's six hours is for the cases, and for saving the progress.
    default: "18000"
  token:
    description: Only the step that publishes gets it.
    default: ${{ github.token }}
  install-only:
    description: With `true`, only put samebits on PATH.
    default: "false"
  from-source:
    description: With `true`, compile this copy of samebits with the job's Cargo, in place of fetching its release.
    default: "false"
  repository:
    description: The repository that this copy of samebits came from. By default, the one in the `uses:` line, or else the job's own.
    default: ""
  releases:
    description: Where to fetch the release from. By default, the releases of `repository`.
    default: ""

outputs:
  verdict:
    description: "`pass`, `fail` or `incomplete`."
    value: ${{ steps.publish.outputs.verdict }}
  run:
    description: The folder of the recorded run.
    value: ${{ steps.run.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install samebits
      shell: bash
      env:
        FROM_SOURCE: ${{ inputs.from-source }}
        RELEASES: ${{ inputs.releases }}
        SAMEBITS_REPOSITORY: ${{ inputs.repository || github.action_repository || github.repository }}
      run: '"$GITHUB_ACTION_PATH/install.sh"'

    # A configuration that cannot be read is left for the run to report, so that there is a check that says why.
    - if: inputs.install-only != 'true'
      id: caches
      name: Name the caches
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        SAMEBITS_CONTAINER: ${{ env.SAMEBITS_CONTAINER || job.container.id && 'false' || '' }}
      run: samebits github caches --config "$CONFIG" --install >>"$GITHUB_OUTPUT" || true

    - if: inputs.install-only != 'true'
      name: Cache the sysroots
      uses: actions/cache@v6
      with:
        path: ~/.cache/samebits/sysroots
        key: samebits-sysroots-${{ runner.arch }}-all-${{ hashFiles(inputs.config) }}

    - if: steps.caches.outputs.host-llvm-key
      id: host-llvm
      name: Restore the host's LLVM
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.caches.outputs.host-llvm-key }}
        path: ${{ steps.caches.outputs.host-llvm-paths }}

    - if: steps.caches.outputs.host-llvm-key && steps.host-llvm.outputs.cache-hit != 'true'
      name: Restore the progress of the host's LLVM
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.caches.outputs.host-llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.caches.outputs.host-llvm-key }}-progress-
        path: ${{ steps.caches.outputs.host-llvm-progress }}

    - if: steps.caches.outputs.llvm-key
      id: llvm
      name: Restore the targets' LLVM
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.caches.outputs.llvm-key }}
        path: ${{ steps.caches.outputs.llvm-paths }}

    - if: steps.caches.outputs.llvm-key && steps.llvm.outputs.cache-hit != 'true'
      name: Restore the progress of the targets' LLVM
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.caches.outputs.llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.caches.outputs.llvm-key }}-progress-
        path: ${{ steps.caches.outputs.llvm-progress }}

    - if: steps.caches.outputs.ccache-paths
      id: objects
      name: Restore the project's objects
      uses: actions/cache/restore@v6
      with:
        key: samebits-objects-${{ runner.arch }}-all:${{ hashFiles(inputs.config) }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          samebits-objects-${{ runner.arch }}-all:${{ hashFiles(inputs.config) }}-
          samebits-objects-${{ runner.arch }}-all:
        path: ${{ steps.caches.outputs.ccache-paths }}

    # On a self-hosted runner, a fork's pull request may have left results. Only GitHub's cache keeps those apart.
    - if: steps.caches.outputs.results-paths
      name: Forget the runner's own results
      shell: bash
      env:
        RESULTS: ${{ steps.caches.outputs.results-paths }}
      run: rm -rf "$RESULTS"

    - if: steps.caches.outputs.results-paths
      id: results
      name: Restore earlier results
      uses: actions/cache/restore@v6
      with:
        key: samebits-results-${{ runner.arch }}-all:${{ hashFiles(inputs.config) }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          samebits-results-${{ runner.arch }}-all:${{ hashFiles(inputs.config) }}-
          samebits-results-${{ runner.arch }}-all:
        path: ${{ steps.caches.outputs.results-paths }}

    - if: inputs.install-only != 'true'
      id: run
      name: Build, run and compare
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        SAMEBITS_CONTAINER: ${{ env.SAMEBITS_CONTAINER || job.container.id && 'false' || '' }}
        STOP_AFTER: ${{ inputs.stop-after }}
        WHY: ${{ inputs.why == 'true' && '--why' || '' }}
        FRESH: ${{ inputs.fresh == 'true' && '--fresh' || '' }}
      # This step passes whatever the run's exit status is, so that the result is published first. The last step fails the job.
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/samebits-run-XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        # A build may ask git for the project's version. In a container, git refuses: another user owns the checkout.
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE
        touch "$RUNNER_TEMP/samebits-started"
        if samebits run --config "$CONFIG" --install --stop-after "$STOP_AFTER" ${WHY:+"$WHY"} ${FRESH:+"$FRESH"} --out "$folder" || (($? == 1)); then
          echo complete=true >>"$GITHUB_OUTPUT"
        fi

    # A pull request's cache is its own. Other events, such as pull_request_target, may run a fork's code and write the base's.
    - if: steps.run.outputs.complete == 'true' && steps.caches.outputs.results-paths && (github.event_name == 'push' || github.event_name == 'pull_request' || github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
      name: Save the results
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.results.outputs.cache-primary-key }}
        path: ${{ steps.caches.outputs.results-paths }}

    # ccache dates each object that it uses. The others would only fill the repository's cache, once for each run.
    - if: steps.run.outputs.complete == 'true' && runner.environment == 'github-hosted'
      name: Drop the objects that were not used
      shell: bash
      env:
        OBJECTS: ${{ steps.caches.outputs.ccache-paths }}
      run: if [[ -d $OBJECTS ]]; then find "$OBJECTS" -type f ! -newer "$RUNNER_TEMP/samebits-started" -delete; fi

    - if: always() && (steps.caches.outputs.host-llvm-key || steps.caches.outputs.llvm-key)
      id: built
      name: See what is finished
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        SAMEBITS_CONTAINER: ${{ env.SAMEBITS_CONTAINER || job.container.id && 'false' || '' }}
      run: samebits github caches --config "$CONFIG" --install >>"$GITHUB_OUTPUT" || true

    - if: always() && steps.built.outputs.host-llvm-key && steps.built.outputs.host-llvm-finished == 'true' && steps.host-llvm.outputs.cache-hit != 'true'
      name: Save the host's LLVM
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.caches.outputs.host-llvm-key }}
        path: ${{ steps.caches.outputs.host-llvm-paths }}

    - if: ${{ !cancelled() && steps.built.outputs.host-llvm-finished == 'false' }}
      name: Save the progress of the host's LLVM
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.caches.outputs.host-llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
        path: ${{ steps.caches.outputs.host-llvm-progress }}

    - if: always() && steps.built.outputs.llvm-key && steps.built.outputs.llvm-finished == 'true' && steps.llvm.outputs.cache-hit != 'true'
      name: Save the targets' LLVM
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.caches.outputs.llvm-key }}
        path: ${{ steps.caches.outputs.llvm-paths }}

    - if: ${{ !cancelled() && steps.built.outputs.llvm-finished == 'false' }}
      name: Save the progress of the targets' LLVM
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.caches.outputs.llvm-key }}-progress-${{ github.run_id }}-${{ github.run_attempt }}
        path: ${{ steps.caches.outputs.llvm-progress }}

    # No later run can see a merge queue's caches.
    - if: ${{ !cancelled() && steps.caches.outputs.ccache-paths && github.event_name != 'merge_group' }}
      name: Save the project's objects
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.objects.outputs.cache-primary-key }}
        path: ${{ steps.caches.outputs.ccache-paths }}

    - if: inputs.install-only != 'true'
      id: publish
      name: Publish
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        RUN: ${{ steps.run.outputs.folder }}
        NAME: ${{ inputs.name }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: samebits github publish "$RUN" --name "$NAME" --fail-on "$FAIL_ON" ${BASE:+--base "$BASE"}

    - if: inputs.install-only != 'true'
      name: End as the check did
      shell: bash
      env:
        CONCLUSION: ${{ steps.publish.outputs.conclusion }}
      run: test "$CONCLUSION" = success
