# One node with two DRA GPUs, an outdated slice and a network driver.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: a, labels: {kubernetes.io/hostname: a}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}}
- {kind: DeviceClass, apiVersion: resource.k8s.io/v1, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}}
- {kind: DeviceClass, apiVersion: resource.k8s.io/v1, metadata: {name: large}, spec: {selectors: [{cel: {expression: "device.driver == 'gpu.example.com' && device.attributes['gpu.example.com'].size == 'large'"}}]}}
- {kind: ResourceSlice, apiVersion: resource.k8s.io/v1, metadata: {name: gpus},
   spec: {driver: gpu.example.com, nodeName: a, pool: {name: a, generation: 2}, devices: [{name: d0, attributes: {size: {string: large}}}, {name: d1, attributes: {size: {string: small}}}]}}
- {kind: ResourceSlice, apiVersion: resource.k8s.io/v1, metadata: {name: outdated},
   spec: {driver: gpu.example.com, nodeName: a, pool: {name: a, generation: 1}, devices: [{name: d0}, {name: d1}, {name: d2}, {name: d3}]}}
- {kind: ResourceSlice, apiVersion: resource.k8s.io/v1, metadata: {name: nics},
   spec: {driver: dra.net, nodeName: a, pool: {name: a, generation: 2}, devices: [{name: d0}]}}
