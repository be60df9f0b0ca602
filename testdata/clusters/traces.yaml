# One full GPU node and one CPU node. The cases add what is not a plain Pending pod.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: gpu, labels: {kubernetes.io/hostname: gpu}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: cpu, labels: {kubernetes.io/hostname: cpu}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
- {kind: Pod, apiVersion: v1, metadata: {name: hog, namespace: others, creationTimestamp: "2026-03-01T10:00:00Z"},
   spec: {nodeName: gpu, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]},
   status: {phase: Running}}
