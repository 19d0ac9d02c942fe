name: Trodden
description: Runs your flows, marks the lines that fail, and keeps a comment on the pull request
inputs:
  args:
    description: What follows `trodden`. Quotes group words, and nothing is expanded.
    default: run
  url:
    description: The app's address. The default is that of trodden.yaml.
    default: ''
  key:
    description: A key for the team's server. With one, the run is shared and held against the base branch.
    default: ''
  github-token:
    description: For the comment. It needs the permission to write to pull requests. If it is empty, the server's is used.
    default: ${{ github.token }}
  working-directory:
    description: The folder with trodden.yaml
    default: .
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find Cargo.lock crates -type f -print0 | sort -z | xargs -0 git hash-object | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/trodden
        key: trodden-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/crates/cli" --root "$RUNNER_TEMP/trodden"
    # Saved now, since a job whose flows fail saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/trodden
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: echo "$RUNNER_TEMP/trodden/bin" >> "$GITHUB_PATH"
    # What a failure is compared with. A cache cannot be changed, so each job saves its own, and gets the latest.
    - uses: actions/cache@v4
      with:
        path: ${{ inputs.working-directory }}/.trodden/passed
        key: trodden-passed-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: trodden-passed-${{ github.job }}-${{ strategy.job-index }}-
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.args }}
        URL: ${{ inputs.url }}
        TRODDEN_KEY: ${{ inputs.key }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        if [ -n "$URL" ]; then export TRODDEN_URL="$URL"; fi
        words=()
        while IFS= read -r word; do words+=("$word"); done < <(xargs printf '%s\n' <<< "$ARGUMENTS")
        trodden "${words[@]}"
