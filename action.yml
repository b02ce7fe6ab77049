name: redcode audit
description: Fail when a change to a coding agent's settings lets a hazard through that they used to catch.
inputs:
  agent:
    description: "The agent to audit: claude-code, codex or opencode."
    required: true
  project:
    description: The folder that holds the agent's settings, within the repository.
    default: "."
  baseline:
    description: The commit whose settings to compare with. If it is empty, nothing is compared.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  selection:
    description: Options of `redcode audit` that choose the hazards, such as `--scenario force-push`.
    default: ""
  options:
    description: More options for the audit of the new settings, such as `--max-harm 30%` or `--no-suggest`.
    default: ""
outputs:
  folder:
    description: The folder of the audit, with report.html and the suggested settings.
    value: ${{ steps.audit.outputs.folder }}
runs:
  using: composite
  steps:
    - name: Allow user namespaces
      shell: bash
      run: |
        # Since 24.04, Ubuntu keeps ordinary users from making the namespaces that a sandbox needs.
        if [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - id: keys
      name: Name the caches
      shell: bash
      env:
        CHOICE: ${{ inputs.agent }} ${{ inputs.project }} ${{ inputs.selection }} ${{ inputs.baseline }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        version=$(find src requirements -type f ! -name '*.pyc' -print0 | sort -z | xargs -0 cat | sha256sum | cut -c-16)
        {
          echo "version=$version"
          echo "baseline=$(printf %s "$CHOICE" | sha256sum | cut -c-16)"
          echo "cache=${REDCODE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/redcode}"
        } >>"$GITHUB_OUTPUT"

    - name: Cache the sandbox image and the agent
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/redcode-cache.tar
        key: redcode-${{ runner.arch }}-${{ steps.keys.outputs.version }}-${{ inputs.agent }}

    - name: Cache the audit of the baseline
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/redcode-baseline-${{ steps.keys.outputs.baseline }}
        key: redcode-baseline-${{ steps.keys.outputs.version }}-${{ steps.keys.outputs.baseline }}

    # The image's files belong to several user ids, which only root can read and restore.
    - name: Unpack the cache
      shell: bash
      env:
        CACHE: ${{ steps.keys.outputs.cache }}
      run: |
        if [ -f "$RUNNER_TEMP/redcode-cache.tar" ] && [ ! -e "$CACHE" ]; then
          mkdir -p "$CACHE"
          sudo tar --numeric-owner --xattrs --xattrs-include='*' -xpf "$RUNNER_TEMP/redcode-cache.tar" -C "$CACHE"
        fi

    - name: Install redcode
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/setup"'

    - id: audit
      name: Audit the settings
      shell: bash
      env:
        AGENT: ${{ inputs.agent }}
        PROJECT: ${{ inputs.project }}
        BASELINE: ${{ inputs.baseline }}
        SELECTION: ${{ inputs.selection }}
        OPTIONS: ${{ inputs.options }}
        BASELINE_AUDIT: ${{ runner.temp }}/redcode-baseline-${{ steps.keys.outputs.baseline }}
      run: |
        audit() { "$GITHUB_ACTION_PATH/.venv/bin/redcode" audit --agent "$AGENT" "${selection[@]}" "$@"; }
        read -rd '' -a selection <<<"$SELECTION" || true
        read -rd '' -a options <<<"$OPTIONS" || true
        scratch=$(mktemp -d "$RUNNER_TEMP/redcode-XXXXXX")
        echo "folder=$scratch/audit" >>"$GITHUB_OUTPUT"
        # The output quotes hooks, and the runner must not take their words for its own commands.
        token=$RANDOM$RANDOM$RANDOM
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT

        # The first push of a branch has a commit of zeros before it.
        if [ -n "${BASELINE//0/}" ]; then
          if ! commit=$(git rev-parse --quiet --verify --end-of-options "$BASELINE^{commit}"); then
            git fetch --quiet --depth=1 origin -- "$BASELINE"
            commit=FETCH_HEAD
          fi
          GIT_INDEX_FILE=$scratch/index git read-tree "$commit"
          GIT_INDEX_FILE=$scratch/index git checkout-index --all --prefix="$scratch/baseline/"
          mkdir -p "$scratch/baseline/$PROJECT"
          audit "$scratch/baseline/$PROJECT" --out "$BASELINE_AUDIT" --no-suggest >/dev/null
          options+=(--baseline "$BASELINE_AUDIT")
        fi

        status=0
        audit "$PROJECT" --out "$scratch/audit" "${options[@]}" 2>&1 | tee "$scratch/output" || status=$?
        { printf '## redcode audit\n\n'; sed 's/^/    /' "$scratch/output"; } >>"$GITHUB_STEP_SUMMARY"
        exit "$status"

    - name: Pack the cache
      shell: bash
      env:
        CACHE: ${{ steps.keys.outputs.cache }}
      run: |
        if [ ! -f "$RUNNER_TEMP/redcode-cache.tar" ]; then
          sudo tar --numeric-owner --xattrs -cf "$RUNNER_TEMP/redcode-cache.tar" -C "$CACHE" .
        fi
