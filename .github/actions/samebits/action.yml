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

    - if: inputs.install-only != 'true'
      uses: actions/cache@v6
      with:
        path: ~/.cache/samebits/sysroots
        key: samebits-sysroots-${{ runner.arch }}-all-${{ hashFiles(inputs.config) }}

    - if: inputs.install-only != 'true'
      id: run
      name: Build, run and compare
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        WHY: ${{ inputs.why == 'true' && '--why' || '' }}
      # This step ignores the run's exit status, so that the result is published first. The last step fails the job.
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/samebits-run-XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        # A build may ask git for the project's version. In a container, git refuses: another user owns the checkout.
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$GITHUB_WORKSPACE
        samebits run --config "$CONFIG" --install ${WHY:+"$WHY"} --out "$folder" || true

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
