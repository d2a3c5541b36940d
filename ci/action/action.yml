name: roledrift
description: Runs roledrift, with annotations, a job summary and one pull-request comment.

inputs:
  source:
    description: >-
      Where roledrift comes from: GIT_URL#TAG_OR_COMMIT, or the URL of a release's .tar.gz.
      A tag's release is downloaded where it has a build. If empty, the roledrift on PATH is used,
      or the one that pip or npm has installed in the project.
    default: "" # source
  folder:
    description: The folder that holds roledrift.toml.
    default: "." # folder
  command:
    description: check, drift, record or merge.
    default: check
  arguments:
    description: More words for the command, such as roles or --max-cost 5.
    default: ""
  base:
    description: What check compares the change with. If empty, the base of the pull request or merge queue.
    default: ""
  shard:
    description: I/N. Does one part, and leaves it for a later job whose command is merge.
    default: ""
  history-branch:
    description: The branch that the drift history is read from and pushed to. If empty, nothing is pushed.
    default: ""
  name:
    description: Keeps the comment, artifacts and samples of this use apart from those of another.
    default: roledrift
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: Writes the comment. No other step gets it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: roledrift's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder with the result in each format.
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/plan.sh"
      env:
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_NAME: ${{ inputs.name }}

    - id: program
      if: steps.plan.outputs.program-key
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.program }}
        key: ${{ steps.plan.outputs.program-key }}

    - shell: bash
      run: |
        bash "$GITHUB_ACTION_PATH/install.sh" "$INPUT_SOURCE" "$PROGRAM" "$INPUT_FOLDER"
        echo "$PROGRAM/bin" >>"$GITHUB_PATH"
      env:
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FOLDER: ${{ inputs.folder }}
        PROGRAM: ${{ steps.plan.outputs.program }}

    # Now, since a job that fails saves no cache at its end.
    - if: steps.plan.outputs.program-key && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.program }}
        key: ${{ steps.plan.outputs.program-key }}

    - if: steps.plan.outputs.samples-key
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.samples }}
        key: ${{ steps.plan.outputs.samples-key }}
        restore-keys: ${{ steps.plan.outputs.samples-prefix }}

    - if: inputs.command == 'merge'
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ steps.plan.outputs.shards }}

    - if: inputs.history-branch
      shell: bash
      working-directory: ${{ inputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/history.sh" fetch "$BRANCH"
      env:
        BRANCH: ${{ inputs.history-branch }}

    - id: run
      shell: bash
      working-directory: ${{ inputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SHARD: ${{ inputs.shard }}

    # A run that failed or was cancelled has paid for its samples too.
    - id: samples
      if: always() && steps.plan.outputs.samples-key
      shell: bash
      run: if [[ -d $SAMPLES ]]; then echo found=true >>"$GITHUB_OUTPUT"; fi
      env:
        SAMPLES: ${{ steps.plan.outputs.samples }}

    - if: always() && steps.samples.outputs.found
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.samples }}
        key: ${{ steps.plan.outputs.samples-key }}

    - if: inputs.shard
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.plan.outputs.shards }}
        overwrite: true

    - if: "!cancelled() && steps.run.outputs.reports && inputs.comment == 'true'"
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
        REPORTS: ${{ steps.run.outputs.reports }}

    - if: "!cancelled() && steps.run.outputs.reports && inputs.history-branch"
      shell: bash
      working-directory: ${{ inputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/history.sh" push "$BRANCH"
      env:
        BRANCH: ${{ inputs.history-branch }}

    - if: "!cancelled() && steps.run.outputs.reports"
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ steps.run.outputs.reports }}
        overwrite: true
