# Takes a run from the last job of hand-off.yml, waits for it to end, and judges it.
# Copy it to .github/workflows/gpu-rerun.yml on the default branch.
name: GPU rerun
run-name: GPU rerun of ${{ inputs.run-id }}

on:
  workflow_dispatch:
    inputs:
      run-id:
        description: The run to judge
        type: string
        required: true
      run-attempt:
        description: Its attempt (default is the latest)
        type: string

permissions: {}

jobs:
  rerun:
    uses: gpurerun/gpu-rerun/.github/workflows/rerun.yml@main
    permissions:
      actions: write # read logs, rerun jobs
      checks: write # read annotations, post the explanation
      contents: read # check out gpu-rerun itself
      pull-requests: read # see that the commit is still current; `comment: true` needs write
    with:
      run-id: ${{ inputs.run-id }}
      run-attempt: ${{ inputs.run-attempt }}
      max-attempts: 2
