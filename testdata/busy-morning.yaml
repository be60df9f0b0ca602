# An invented cluster for the demo and the README's picture. The test's first pod took the last
# free GPU of gpu-a-03, and its second pod must join it there.
kind: List
apiVersion: v1
items:
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-a-01, labels: {kubernetes.io/hostname: gpu-a-01, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-a-02, labels: {kubernetes.io/hostname: gpu-a-02, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-a-03, labels: {kubernetes.io/hostname: gpu-a-03, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-b-01, labels: {kubernetes.io/hostname: gpu-b-01, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-b-02, labels: {kubernetes.io/hostname: gpu-b-02, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Node
  apiVersion: v1
  metadata: {name: gpu-b-03, labels: {kubernetes.io/hostname: gpu-b-03, nvidia.com/gpu.product: NVIDIA-H200}}
  status: {allocatable: {cpu: "96", memory: 1000Gi, pods: "110", nvidia.com/gpu: "8"}, conditions: [{type: Ready, status: "True"}]}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-0, namespace: research, creationTimestamp: "2026-03-01T19:12:00Z"}
  spec: {nodeName: gpu-a-01, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "8"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-1, namespace: research, creationTimestamp: "2026-03-02T06:40:00Z"}
  spec: {nodeName: gpu-a-02, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "6"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-2, namespace: research, creationTimestamp: "2026-03-02T03:55:00Z"}
  spec: {nodeName: gpu-a-03, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "7"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-3, namespace: research, creationTimestamp: "2026-03-01T22:30:00Z"}
  spec: {nodeName: gpu-b-01, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "8"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-4, namespace: research, creationTimestamp: "2026-03-02T08:05:00Z"}
  spec: {nodeName: gpu-b-02, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "4"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: train-5, namespace: research, creationTimestamp: "2026-03-02T05:20:00Z"}
  spec: {nodeName: gpu-b-03, containers: [{name: train, resources: {limits: {nvidia.com/gpu: "8"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: prefill-0, namespace: ci, labels: {role: prefill}, creationTimestamp: "2026-03-02T10:00:00Z"}
  spec: {nodeName: gpu-a-03, containers: [{name: server, resources: {limits: {nvidia.com/gpu: "1"}}}]}
  status: {phase: Running}
- kind: Pod
  apiVersion: v1
  metadata: {name: decode-0, namespace: ci, labels: {role: decode}, creationTimestamp: "2026-03-02T10:00:05Z"}
  spec:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {role: prefill}}}
    containers: [{name: server, resources: {limits: {nvidia.com/gpu: "1"}}}]
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      lastTransitionTime: "2026-03-02T10:00:05Z"
      message: "0/6 nodes are available: 2 node(s) didn't match pod affinity rules, 4 Insufficient nvidia.com/gpu."
