version: "2"

run:
  build-tags: [e2e, bench, lint]
  allow-serial-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/gpurerun/gpu-rerun]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go$
        linters: [noctx]

  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        judging-does-no-io:
          files:
            - "**/internal/{capacity,cause,policy,pool,signature,verdict}/**"
            - "!$test"
          deny:
            - {pkg: os, desc: judging packages do no I/O}
            - {pkg: net$, desc: judging packages do no I/O}
            - {pkg: net/http, desc: judging packages do no I/O}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/cli, desc: "data flows one way: read, judge, decide, act, report"}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/report, desc: "data flows one way: read, judge, decide, act, report"}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/rerun, desc: "data flows one way: read, judge, decide, act, report"}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/runner, desc: "data flows one way: read, judge, decide, act, report"}
        client-go:
          files: [$all, "!**/internal/cluster/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: only internal/cluster talks to Kubernetes}
        go-github:
          files: [$all, "!**/internal/github/**", "!**/internal/githubtest/**", "!$test"]
          deny:
            - {pkg: github.com/google/go-github, desc: only internal/github talks to GitHub}
        go-githubactions:
          files: [$all, "!**/internal/runner/**"]
          deny:
            - {pkg: github.com/sethvargo/go-githubactions, desc: only internal/runner talks to the Actions runner}
        small-build:
          list-mode: lax
          files: [$all, "!$test"]
          allow: [k8s.io/api/core/v1]
          deny:
            - {pkg: k8s.io/api/, desc: "each API group adds to the build in users' jobs: decode the fields you need"}
            - {pkg: k8s.io/client-go/kubernetes, desc: "the clientset more than doubles the build in users' jobs: use rest"}
            - {pkg: k8s.io/client-go/discovery, desc: "it imports every API group: use rest"}
            - {pkg: k8s.io/client-go/dynamic, desc: "it adds to the build in users' jobs: use rest"}
        test-parts:
          files: [$all, "!$test", "!**/cmd/{demo,screenshot}/**", "!**/internal/{bench,e2e,githubtest,lab,logcases,rehearsal}/**"]
          deny:
            - {pkg: github.com/gpurerun/gpu-rerun/internal/githubtest, desc: stand-ins are not shipped}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/lab, desc: the test harness is not shipped}
            - {pkg: github.com/gpurerun/gpu-rerun/internal/rehearsal, desc: the demo is not shipped}
