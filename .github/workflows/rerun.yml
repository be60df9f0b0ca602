# The reusable workflow. workflows/ has callers to copy.
#
# It declares no permissions: asking for one that the caller lacks would fail
# the caller's whole run at start-up. It never checks out the tested code.
name: gpu-rerun

on:
  workflow_call:
    inputs:
      runs-on:
        description: A runner's label, or a JSON array of labels. The runner needs Docker.
        type: string
        default: ubuntu-latest
      # make generate: inputs
      output:
        description: "What to print: `text`, `markdown` or `json`."
        type: string
        default: "text"
      resource:
        description: "Accelerator resources or DRA drivers to count, such as `nvidia.com/gpu`. On a host, `gpu` or `mig`. Default: every accelerator found, of which `run` and `wait` take one kind. One a line."
        type: string
      show-tenants:
        description: "Name the namespaces that hold GPUs, or on a host the programs."
        type: boolean
        default: false
      context:
        description: "The kubeconfig's context. Default: its current one."
        type: string
      snapshot:
        description: "Files from `kubectl get -o json` or `-o yaml`, in place of a live cluster. One a line."
        type: string
      topology-keys:
        description: "Node labels to group the table by, the widest first. Default: Kueue's Topology, else the zone label. One a line."
        type: string
      rerun-on:
        description: "Causes to rerun, separated by commas: `saturation`, `gpu-memory`, `infrastructure`. One a line."
        type: string
        default: "saturation"
      rerun-patterns:
        description: "Regular expressions for log lines that mean `saturation`. One a line."
        type: string
      never-rerun-patterns:
        description: "Regular expressions for log lines that forbid a rerun. They win over everything. One a line."
        type: string
      namespace:
        description: "Namespaces of the job's own work. Default: the context's. For `rerun`, that of ARC's runners, in which it looks for a job pod that never started. One a line."
        type: string
      since:
        description: "A time, or a span back from now such as `90m` or `30d`. Older pods are not the job's own (default: the start of the Actions job; `0` for no limit). For `history` and a sweep, how far back to look."
        type: string
      repository:
        description: "The repository. Default: the one in a run's URL, else `GITHUB_REPOSITORY`."
        type: string
      run-id:
        description: "The run to judge: its id or its URL."
        type: string
      run-attempt:
        description: "The attempt to judge. Default: the event's, else the latest. If the run is past it, the decision is `skip`."
        type: string
      max-attempts:
        description: "Tries in total, counting the first, inner retries and reruns by people."
        type: number
        default: 2
      max-total-time:
        description: "No rerun if the time spent so far, plus the last attempt's length, would pass this."
        type: string
        default: "6h"
      events:
        description: "Only runs of these events are rerun. Merge-queue runs never are. One a line."
        type: string
        default: "pull_request,push,schedule,workflow_dispatch"
      ignore-jobs:
        description: "Names of gate jobs to leave out, as globs in which `*` also matches `/`. One a line."
        type: string
      ignore-steps:
        description: "Names of steps that stop a job because another job has failed, as globs. A job that failed only in such steps is rerun with the rest. One a line."
        type: string
      when-mixed:
        description: "When only some failed jobs qualify: `fail`, or `rerun`."
        type: string
        default: "fail"
      delay:
        description: "The least time between the failure and its rerun."
        type: string
        default: "0"
      dry-run:
        description: "Give the decision, and write nothing to GitHub."
        type: boolean
        default: false
      check:
        description: "Explain the decision in a neutral check on the tested commit."
        type: boolean
        default: true
      comment:
        description: "Keep one comment on the pull request up to date."
        type: boolean
        default: false
      dispatch:
        description: "From inside the failing run, hand it to this workflow file on the default branch."
        type: string
      workflows:
        description: "Workflows, by file or by name, whose recent runs a sweep or `history` takes. One a line."
        type: string
      max-reruns:
        description: "The most reruns that one sweep makes."
        type: number
        default: 5
      # end
    secrets:
      # make generate: secrets
      kubeconfig:
        description: "A kubeconfig's path, or its content, plain or in base64. Default: the usual rules, then in-cluster; `explain` and `rerun` read a cluster only if given one."
        required: false
      github-token:
        description: "The token for GitHub's API. Default: the workflow's; on the command line `GITHUB_TOKEN`, then `GH_TOKEN`."
        required: false
      # end
    outputs:
      # make generate: outputs
      decision:
        description: "`rerun` or `fail`. In `rerun` mode also `skip`, where there is nothing to decide."
        value: ${{ jobs.rerun.outputs.decision }}
      cause:
        description: "Why the job failed or the need does not fit, such as `saturation`."
        value: ${{ jobs.rerun.outputs.cause }}
      reason:
        description: "One stable word that refines the cause or, in `rerun` mode, the decision."
        value: ${{ jobs.rerun.outputs.reason }}
      message:
        description: "The verdict in one sentence. It can quote outside text, so pass it to scripts through `env`."
        value: ${{ jobs.rerun.outputs.message }}
      # end

jobs:
  rerun:
    # No runner starts for a green first attempt. A job that hit its time limit ends
    # as cancelled, and a green later attempt is reported as having needed a rerun.
    if: >-
      github.event_name != 'workflow_run' || inputs.dispatch != '' ||
      contains(fromJSON('["failure", "cancelled", "timed_out"]'), github.event.workflow_run.conclusion) ||
      (github.event.workflow_run.conclusion == 'success' && github.event.workflow_run.run_attempt > 1)
    runs-on: ${{ startsWith(inputs.runs-on, '[') && fromJSON(inputs.runs-on) || inputs.runs-on }}
    # One at a time for each watched run. A hand-off has a group of its own, since
    # the receiver holds the run's group while it waits for the hand-off to end.
    concurrency:
      group: >-
        gpu-rerun-${{ inputs.dispatch && format('hand-off-{0}', github.run_id) ||
        inputs.run-id || inputs.workflows && 'sweep' || github.event.workflow_run.id }}
      cancel-in-progress: false
    outputs:
      # make generate: job outputs
      decision: ${{ steps.rerun.outputs.decision }}
      cause: ${{ steps.rerun.outputs.cause }}
      reason: ${{ steps.rerun.outputs.reason }}
      message: ${{ steps.rerun.outputs.message }}
      # end
    steps:
      # With an empty ref, checkout would silently take the caller's default branch.
      # The detour through JSON is for actionlint, which does not know these fields.
      - name: Find this workflow's own commit
        id: self
        shell: bash
        env:
          REPOSITORY: ${{ fromJSON(toJSON(job)).workflow_repository }}
          SHA: ${{ fromJSON(toJSON(job)).workflow_sha }}
        run: |
          if [[ -z $REPOSITORY || -z $SHA ]]; then
            echo "::error title=gpu-rerun::This server does not tell a reusable workflow its own commit" \
              "(GitHub Enterprise Server does not). Use the action directly, as docs/setup.md shows."
            exit 1
          fi
          printf 'repository=%s\nsha=%s\n' "$REPOSITORY" "$SHA" >>"$GITHUB_OUTPUT"
      - name: Check out gpu-rerun
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ steps.self.outputs.repository }}
          ref: ${{ steps.self.outputs.sha }}
          path: gpu-rerun-action
          persist-credentials: false
      - name: Decide
        id: rerun
        uses: ./gpu-rerun-action
        with:
          mode: rerun
          github-token: ${{ secrets.github-token || github.token }}
          # make generate: pass-through
          output: ${{ inputs.output }}
          resource: ${{ inputs.resource }}
          show-tenants: ${{ inputs.show-tenants }}
          kubeconfig: ${{ secrets.kubeconfig }}
          context: ${{ inputs.context }}
          snapshot: ${{ inputs.snapshot }}
          topology-keys: ${{ inputs.topology-keys }}
          rerun-on: ${{ inputs.rerun-on }}
          rerun-patterns: ${{ inputs.rerun-patterns }}
          never-rerun-patterns: ${{ inputs.never-rerun-patterns }}
          namespace: ${{ inputs.namespace }}
          since: ${{ inputs.since }}
          repository: ${{ inputs.repository }}
          run-id: ${{ inputs.run-id }}
          run-attempt: ${{ inputs.run-attempt }}
          max-attempts: ${{ inputs.max-attempts }}
          max-total-time: ${{ inputs.max-total-time }}
          events: ${{ inputs.events }}
          ignore-jobs: ${{ inputs.ignore-jobs }}
          ignore-steps: ${{ inputs.ignore-steps }}
          when-mixed: ${{ inputs.when-mixed }}
          delay: ${{ inputs.delay }}
          dry-run: ${{ inputs.dry-run }}
          check: ${{ inputs.check }}
          comment: ${{ inputs.comment }}
          dispatch: ${{ inputs.dispatch }}
          workflows: ${{ inputs.workflows }}
          max-reruns: ${{ inputs.max-reruns }}
          # end
