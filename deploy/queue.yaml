# A queue for gpu-rerun run: the Lease, and the right to change that one object.
# Apply it beside rbac-cluster.yaml, then set queue to ci/gpu-rerun.
#
# Replace the namespace "ci" with your own. Runs in other namespaces can share the queue: add their service accounts.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: gpu-rerun, namespace: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpu-rerun-queue, namespace: ci}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [gpu-rerun], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpu-rerun-queue, namespace: ci}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-rerun-queue}
subjects:
- {kind: ServiceAccount, name: gpu-rerun, namespace: ci}
