# How free text names an object, the surest way first. With field, the name may also follow the message.

- id: kind-slash-name
  system: kubectl
  explanation: A kind, a slash and a name.
  pattern: '(?:^|[^\w/.-])(?P<kind>(?i:pod|workload|podgroup|replicaset|deployment|statefulset|daemonset|\w*job|jobset|raycluster))s?(?:\.[a-z0-9.-]+)?/(?P<name>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)'
  exact: true
  matches: 'deployment.apps/llm'
  misses: 'see docs/pod/index'
- id: kind-field
  system: structured logs
  explanation: A field, or a kind before a name in quotes.
  pattern: '\b(?P<kind>(?i:pod|workload|podgroup))s?(?:_?[nN]ame)?"?(?:=["'']?|:? ?["''])(?:(?P<namespace>[a-z0-9-]+)/)?(?P<name>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)'
  field: true
  matches: 'pod="ci/worker-1"'
  misses: 'the pod is Pending'
- id: kind-and-namespace
  system: any test
  explanation: A kind before a namespace and a name.
  pattern: '\b(?P<kind>(?i:pod|workload|podgroup)):? (?P<namespace>[a-z0-9-]+)/(?P<name>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)'
  matches: 'The pod ci/nb requires'
  misses: 'pod set main'
- id: kind-and-name
  system: any test
  explanation: A kind before what is no word of English.
  pattern: '\b(?P<kind>(?i:pod|workload|podgroup)):? (?P<name>[a-z][a-z0-9.]*(?:\d|-[a-z0-9])(?:[a-z0-9.-]*[a-z0-9])?)'
  matches: 'waiting for pod llm-0'
  misses: 'pod not ready'
- id: kind-and-word
  system: any test
  explanation: A kind before a word that the sentence is about.
  pattern: '\b(?P<kind>(?i:pod|workload|podgroup)) (?P<name>[a-z][a-z0-9.-]*)(?::| is | still )'
  unless: '(?i)\b(?:pod|workload|podgroup) (?:status|phase|state|pending|unschedulable|events?|conditions?|failed|rejected)\b'
  matches: 'pod head is running'
  misses: 'pod pending: '
- id: object-field
  system: Kubernetes' e2e framework, jq
  explanation: An event's object.
  pattern: '(?:event for |"(?:object|name)": ?")(?P<name>[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)'
  field: true
  matches: 'event for llm-0: '
  misses: 'no event for'
- id: said-pending
  system: any test
  explanation: The subject of "is Pending".
  pattern: '(?:^|[\s\["''])(?P<name>[a-z][a-z0-9.-]*) is (?:still )?Pending'
  unless: '\b(?:pod|it|job) is (?:still )?Pending'
  matches: 'ERROR: worker is Pending: '
  misses: 'the pod is Pending: '
- id: generated-name
  system: controllers
  explanation: A name that ends in an ordinal, or in a controller's random suffix.
  pattern: '(?:^|[\s\["''])(?:(?P<namespace>[a-z0-9-]+)/)?(?P<name>[a-z][a-z0-9-]*-(?:\d+|[b-df-hj-np-tv-xz0-9]{5}))(?:$|[\s:\]"'',])'
  matches: 'waiting for finetune-worker-0: '
  misses: 'a non-preemptible workload'
