rules:
  unpinned-uses:
    config:
      policies:
        # The examples name this project by branch or tag. All else is pinned to a commit.
        gpurerun/gpu-rerun/*: ref-pin
        "*": hash-pin
  # Environment secrets cannot be passed to a reusable workflow, and a fork has no environments set up.
  secrets-outside-env:
    disable: true
