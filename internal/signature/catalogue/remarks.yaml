# What changes the meaning of a shortage elsewhere in the log. A shortage names one of these under "revised".

# Only from Kubernetes 1.34 on does the scheduler tell the two apart.
- id: old-scheduler
  system: kubectl
  explanation: This cluster words a full node and one that is too small alike.
  literals: [server version]
  pattern: 'Server Version:.*v1\.(?:\d|[12]\d|3[0-3])\.'
  matches: 'Server Version: v1.30.4'
  misses: 'Server Version: v1.34.3'
- id: pool-idle
  system: any test
  explanation: No GPU of the pool or queue is in use.
  literals: [gpus in use, gpus used, gpus allocated, allocated=0, 'allocated: 0']
  pattern: '(?i)\b0(?: of |/)\d+ gpus (?:in use|used|allocated)|gpu.*\ballocated(?:=|: )0\b'
  matches: '0 of 64 GPUs in use'
  misses: '40 of 64 GPUs in use'
- id: no-devices
  system: kubectl
  explanation: The cluster has no ResourceSlice.
  literals: [no resources found]
  pattern: '^No resources found$'
  after: get resourceslice
  matches: 'No resources found'
  misses: 'No resources found in ci namespace.'
- id: ray-own-cluster
  system: Ray
  explanation: The job started a Ray cluster of its own, which has no other tenant.
  literals: [started a local ray instance]
  matches: 'INFO worker.py:1841 -- Started a local Ray instance.'
  misses: 'Connected to Ray cluster.'
- id: ray-all-claimed
  system: Ray
  explanation: ray status shows every GPU in use, which the second autoscaler also calls infeasible.
  literals: ['0.0 gpu', '1.0 gpu', '2.0 gpu', '3.0 gpu', '4.0 gpu', '5.0 gpu', '6.0 gpu', '7.0 gpu', '8.0 gpu', '9.0 gpu']
  pattern: '^([1-9][\d.]*)/([\d.]+) GPU'
  reader: first-reaches-second
  matches: '16.0/16.0 GPU'
  misses: '1.0/16.0 GPU'
- id: context-creation
  system: CUDA, HIP
  explanation: The program was only just opening its card.
  literals: [ctxcreate, ctxretain, cudasetdevice, _cuda_setdevice, hipsetdevice, _lazy_init, mem_get_info, cudamemgetinfo, 'cudafree(0)', primarycontext, creating streamexecutor]
  about: card
  matches: 'at jcuda.driver.JCudaDriver.cuCtxCreate(JCudaDriver.java:1514)'
  misses: 'at jcuda.driver.JCudaDriver.cuMemAlloc(JCudaDriver.java:4714)'
- id: own-process
  system: torchrun
  explanation: The launcher names one of the job's own processes.
  literals: [sending process, ' (pid: ']
  pattern: '(?:Sending process |local_rank: \d+ \(pid: |exitcode *: -?\d+ \(pid: )(?P<name>\d+)'
  about: card
  matches: 'api.py:897] Sending process 4100 closing signal SIGTERM'
  misses: 'Process 4100 has 9.84 GiB memory in use.'
- id: own-namespace
  system: any test
  explanation: The job says in which namespace it works.
  literals: [ing namespace, ed namespace, test namespace, to namespace]
  pattern: '(?i:(?:ing|ed|test|to) namespace):? "?(?P<namespace>[a-z0-9][a-z0-9-]*)'
  matches: 'creating namespace e2e-k2x9'
  misses: 'cannot list pods in the namespace "ci"'
