name: truespan audit
description: Audit a question-answering system, fail on its gates, and keep one comment on the pull request up to date
inputs:
  arguments:
    description: Further arguments of `truespan audit`, which are split at white space. truespan.toml gives the rest
    default: ""
  working-directory:
    description: The folder to run in, which holds truespan.toml
    default: .
  out:
    description: The folder for the report, from the working directory
    default: report
  version:
    description: The release to install, such as 0.2.0. The default is the version of this Action's own source
    default: ""
  comment:
    description: Whether to comment on a pull request, which needs the permission `pull-requests` to be `write`
    default: "true"
  token:
    description: The token for that comment, which must be a bot's
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install"'
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
    - id: audit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        read -r -d '' -a arguments <<<"$ARGUMENTS" || true
        if [ ! -e truespan.toml ] && [ ${#arguments[@]} = 0 ]; then
          echo "::error::there is nothing to audit; set working-directory to the folder of your truespan.toml, or give arguments"
          exit 2
        fi
        code=0
        truespan audit "--out=$OUT" "${arguments[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        exit "$code"
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
    - if: ${{ !cancelled() }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/summarise"'
      env:
        AUDIT_NAME: ${{ inputs.working-directory }} ${{ inputs.out }}
        EXIT_CODE: ${{ steps.audit.outputs.exit-code }}
        OUT: ${{ inputs.out }}
        GH_TOKEN: ${{ inputs.token }}
        # The token of a pull request from a fork cannot write a comment.
        COMMENTS_URL: ${{ inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository && github.event.pull_request.comments_url || '' }}
