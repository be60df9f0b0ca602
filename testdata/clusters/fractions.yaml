# One card of 24 GiB that HAMi shares out, of which another tenant holds 16.
kind: List
apiVersion: v1
items:
- {kind: Node, apiVersion: v1, metadata: {name: a, labels: {kubernetes.io/hostname: a}, annotations: {hami.io/node-nvidia-register: "GPU-0,10,24576,100,NVIDIA-A10,0,true:"}}, status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 10}}}
- {kind: Pod, metadata: {name: hog, namespace: others, annotations: {hami.io/vgpu-devices-allocated: "GPU-0,NVIDIA,16384,0:;"}},
   spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 16384}}}]}, status: {phase: Running}}
