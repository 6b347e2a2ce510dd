name: symest check
description: Find wrong steps in the derivations of LaTeX, Markdown and notebook files.
branding:
  icon: check-circle
  color: red
inputs:
  paths:
    description: The files and folders to check, one to a line.
    default: .
  model:
    description: A model to hold the steps against, as text or a file.
    default: ""
  timeout:
    description: The seconds allowed for each document.
    default: "45"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - name: Install
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      env: # so that an input is never read as shell
        PATHS: ${{ inputs.paths }}
        MODEL: ${{ inputs.model }}
        TIMEOUT: ${{ inputs.timeout }}
      run: |
        paths=()
        while read -r path; do [ -z "$path" ] || paths+=("$path"); done <<<"$PATHS"
        symest check --format github --timeout="$TIMEOUT" ${MODEL:+"--model=$MODEL"} -- "${paths[@]}"
