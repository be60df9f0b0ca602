# One GPU node and one CPU node. The cases add pods.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: gpu, labels: {kubernetes.io/hostname: gpu}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: cpu, labels: {kubernetes.io/hostname: cpu}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
