# Lets gpu-rerun judge a job from its own pods and events. It shows nothing of
# other tenants, so it suits untrusted code; GPU usage is then unknown.
# A namespace's admin can apply it. With Kueue, add rbac-namespace-kueue.yaml.
#
# Replace the namespace "ci" with the one that the job's work runs in.
# Only the command `watch` uses the verb watch.
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpu-rerun, namespace: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpu-rerun, namespace: ci}
rules:
- {apiGroups: [""], resources: [pods, events, persistentvolumeclaims], verbs: [list, watch]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [list, watch]}
# Before Kubernetes 1.34 an admin may not grant this one, so delete it there.
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpu-rerun, namespace: ci}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-rerun}
subjects:
- {kind: ServiceAccount, name: gpu-rerun, namespace: ci}
