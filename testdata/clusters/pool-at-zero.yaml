# A cluster whose only node has no GPUs.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: cpu, labels: {kubernetes.io/hostname: cpu}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
