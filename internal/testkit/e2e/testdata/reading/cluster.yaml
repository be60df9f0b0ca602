# DRA objects, and two of Kueue's kinds in the different versions that Kueue 0.13 served. Kueue itself does not run.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: ci}}
- {apiVersion: v1, kind: Namespace, metadata: {name: others}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu.nvidia.com}
  spec: {selectors: [{cel: {expression: device.driver == "gpu.nvidia.com"}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a}
  spec:
    driver: gpu.nvidia.com
    nodeName: a
    pool: {name: a, generation: 1, resourceSliceCount: 1}
    devices: [{name: gpu-0, attributes: {productName: {string: L4}}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: unused, namespace: others}
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: workloads.kueue.x-k8s.io
  spec:
    group: kueue.x-k8s.io
    scope: Namespaced
    names: {plural: workloads, kind: Workload}
    versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: topologies.kueue.x-k8s.io
  spec:
    group: kueue.x-k8s.io
    scope: Cluster
    names: {plural: topologies, kind: Topology}
    versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
