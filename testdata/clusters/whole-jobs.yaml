# Two nodes of 4 GPUs in two zones. Another tenant holds one GPU of the second.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: a, labels: {kubernetes.io/hostname: a, zone: east}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: b, labels: {kubernetes.io/hostname: b, zone: west}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Pod, metadata: {name: hog, namespace: others},
   spec: {nodeName: b, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}
