# Sweeps recent failed runs on a schedule, and judges single runs as they end or are handed off.
# Copy it to .github/workflows/gpu-rerun.yml on the default branch, in place of any other caller.
name: GPU rerun

on: # zizmor: ignore[dangerous-triggers] The tested code is never checked out or run here.
  schedule:
    - cron: "7,37 * * * *"
  # With `delay` or `kubeconfig`, delete the next two triggers: the sweep then picks the moment.
  workflow_run:
    workflows: [E2E] # the `name:` of your e2e workflow
    types: [completed]
  workflow_dispatch:
    inputs:
      run-id:
        description: The run to judge (default is a sweep)
        type: string
      run-attempt:
        description: Its attempt (default is the latest)
        type: string

# A sweep can take any run, so all triggers share one group and never overlap.
# GitHub keeps only the newest waiting run of a group; the next sweep covers the others.
concurrency:
  group: gpu-rerun-all-triggers
  cancel-in-progress: false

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
      run-id: ${{ github.event.workflow_run.id || inputs.run-id }}
      run-attempt: ${{ inputs.run-attempt }}
      # The file of your e2e workflow, for when there is no single run to judge.
      workflows: ${{ !github.event.workflow_run && !inputs.run-id && 'e2e.yml' || '' }}
      max-attempts: 2
