# An e2e job that waits for its GPUs, runs on a node that fits, and leaves a diagnosis if it fails.
# Copy the two gpu-rerun steps into your own. Each is useful without the other.
name: E2E

on:
  pull_request:

permissions:
  contents: read

jobs:
  e2e:
    runs-on: self-hosted # a runner whose kubeconfig reaches the cluster
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      # @main is built from source. Delete this step if the runner has Go, or you use a release.
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          cache: false

      - name: Wait for two GPUs on one node
        id: gpus
        uses: gpurerun/gpu-rerun/native@main
        with:
          mode: wait
          namespace: ci
          gpus: 1
          pods: 2
          same-domain: kubernetes.io/hostname
          timeout: 20m

      - name: Test
        run: ./test/e2e.sh
        timeout-minutes: 60 # below the job's, so that the diagnosis has time to run
        env:
          GPU_NODE: ${{ steps.gpus.outputs.node }}
          GPU_AFFINITY: ${{ steps.gpus.outputs.affinity }}

      # Before any clean-up. A failed wait has left its own diagnosis.
      - name: Diagnose
        if: (failure() || cancelled()) && steps.gpus.outcome == 'success'
        uses: gpurerun/gpu-rerun/native@main
        with:
          mode: diagnose
          namespace: ci
