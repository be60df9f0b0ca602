apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata: {name: done, namespace: ci}
spec:
  queueName: queue
  podSets:
  - {name: main, count: 1, template: {spec: {containers: [{name: main, image: none}]}}}
status:
  conditions:
  - {type: Finished, status: "True", reason: Succeeded, message: done, lastTransitionTime: "2025-01-01T00:00:00Z"}
---
apiVersion: kueue.x-k8s.io/v1alpha1
kind: Topology
metadata: {name: hall}
spec: {levels: [{nodeLabel: kubernetes.io/hostname}]}
