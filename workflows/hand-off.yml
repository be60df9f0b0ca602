# An e2e workflow whose last job hands a failed run to hand-off-receiver.yml.
# Unlike workflow_run, this also follows an attempt that gpu-rerun itself started.
# Copy the last job into your e2e workflow.
name: E2E

on:
  pull_request:

permissions: {}

jobs:
  e2e:
    runs-on: self-hosted
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: ./test/e2e.sh

  hand-off:
    needs: [e2e] # every job that can fail
    # A job that hit its time limit ends as cancelled, and a green later attempt is reported
    # as having needed a rerun. A fork's or Dependabot's token cannot dispatch: use the sweep.
    if: >-
      always() && !github.event.pull_request.head.repo.fork &&
      github.event.pull_request.user.login != 'dependabot[bot]' &&
      (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled') || github.run_attempt != '1')
    uses: gpurerun/gpu-rerun/.github/workflows/rerun.yml@main
    permissions:
      actions: write # dispatch the receiver
      contents: read # check out gpu-rerun itself
    with:
      dispatch: gpu-rerun.yml
