# Commands that cannot be why a job failed. entry.go explains the fields.

- id: look
  system: Kubernetes, Slurm, Docker, Ray
  explanation: The command shows the state of things.
  literals: [kubectl, 'oc ', helm, docker, squeue, sacct, sinfo, scontrol, '-smi', dmesg, journalctl, ray status, gpu-rerun, 'cat ', 'tail ']
  pattern: '^(?:sudo )?(?:(?:kubectl|oc) (?:.* )?(?:get|describe|logs|events|top|cluster-info)\b|helm (?:status|list|get|history)|docker(?:[ -]compose)? (?:logs|ps|inspect)|squeue|sacct|sinfo|scontrol show|(?:nvidia|rocm|amd)-smi|dmesg|journalctl|ray status|gpu-rerun (?:diagnose|inventory)|cat |tail )'
  unless: ' (?:-f|--follow)\b'
  looks: true
  matches: 'kubectl -n ci get events'
  misses: 'kubectl -n ci logs -f job/e2e'
- id: after-failure
  system: any job
  explanation: The command takes things down, or saves what a failure left.
  literals: [delete, uninstall, destroy, down, scancel, clean, dump, collect, gather, diagnos, logs, artifact, report]
  pattern: '^(?:(?:kubectl|oc|kind|k3d) (?:.* )?delete\b|helm uninstall|terraform destroy|docker[ -]compose down|scancel)|^(?:\S+ ){0,2}\S*(?i:clean-?_?up|tear-?_?down|dump|collect|gather|diagnos|upload-artifact|test-report)'
  matches: './ci/collect-logs.sh'
  misses: './ci/e2e.sh'
