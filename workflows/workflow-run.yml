# Judges each failed run of your e2e workflow as soon as it ends.
# Copy it to .github/workflows/gpu-rerun.yml on the default branch.
name: GPU rerun

on: # zizmor: ignore[dangerous-triggers] The tested code is never checked out or run here.
  workflow_run:
    workflows: [E2E] # the `name:` of your e2e workflow
    types: [completed]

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
      run-id: ${{ github.event.workflow_run.id }}
      max-attempts: 2
