# Two blocks with one rack each, both named r1, of two 4-GPU nodes. One node of each is full.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: a1, labels: {kubernetes.io/hostname: a1, block: a, rack: r1}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: a2, labels: {kubernetes.io/hostname: a2, block: a, rack: r1}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: b1, labels: {kubernetes.io/hostname: b1, block: b, rack: r1}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Node, apiVersion: v1, metadata: {name: b2, labels: {kubernetes.io/hostname: b2, block: b, rack: r1}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}}}
- {kind: Pod, apiVersion: v1, metadata: {name: hog-a1, namespace: others, creationTimestamp: "2026-03-01T10:00:10Z"},
   spec: {nodeName: a1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]},
   status: {phase: Running}}
- {kind: Pod, apiVersion: v1, metadata: {name: hog-b1, namespace: others, creationTimestamp: "2026-03-01T10:00:10Z"},
   spec: {nodeName: b1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]},
   status: {phase: Running}}
- {kind: Topology, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: dc}, spec: {levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}
- {kind: ResourceFlavor, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: racks}, spec: {topologyName: dc}}
- {kind: ResourceFlavor, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: plain}, spec: {}}
- {kind: ResourceFlavor, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: absent}, spec: {nodeLabels: {pool: new}}}
- {kind: ResourceFlavor, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: block-a}, spec: {topologyName: dc, nodeLabels: {block: a}}}
- {kind: LocalQueue, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: q, namespace: ci}, spec: {clusterQueue: gpus}}
