// Package cause names why a job failed. Its words appear in outputs and
// records, so they never change.
package cause

import "slices"

// Cause is the class of a failure. It alone decides whether a rerun can help.
type Cause string

// The causes.
const (
	// Saturation means that GPU work was kept waiting, and would run if other tenants left or the pool grew.
	Saturation Cause = "saturation"
	// GPUMemory means that something else held the card's memory at start-up.
	GPUMemory Cause = "gpu-memory"
	// Infrastructure means that a runner, node or card was lost, or the pod was evicted or preempted.
	Infrastructure Cause = "infrastructure"
	// Unsatisfiable means that the work would not fit even with every other tenant gone.
	Unsatisfiable Cause = "unsatisfiable"
	// Timeout means that the work got its GPUs and ran out of time.
	Timeout Cause = "timeout"
	// Other means a real failure, or no sign of any other cause.
	Other Cause = "other"
	// Unknown means that the evidence could not be read.
	Unknown Cause = "unknown"
)

// All lists every cause, the rerunnable ones first.
func All() []Cause {
	return []Cause{Saturation, GPUMemory, Infrastructure, Unsatisfiable, Timeout, Other, Unknown}
}

// Valid reports whether c is one of All.
func (c Cause) Valid() bool { return slices.Contains(All(), c) }

// Rerunnable reports whether rerun-on may name c.
func (c Cause) Rerunnable() bool { return c == Saturation || c == GPUMemory || c == Infrastructure }

// Reason refines a cause with one stable word.
type Reason string

// Reasons that both a cluster and a log can give.
const (
	Full         Reason = "full"          // every suitable GPU is taken
	Fragmented   Reason = "fragmented"    // enough GPUs are free, but not on one node
	Pinned       Reason = "pinned"        // GPUs are free, but not on the nodes that the pod must use
	Topology     Reason = "topology"      // no single domain has room
	Quota        Reason = "quota"         // the quota is in use
	CPU          Reason = "cpu"           // other tenants' CPU keeps a GPU pod out
	Memory       Reason = "memory"        // other tenants' memory keeps a GPU pod out
	ScalingUp    Reason = "scaling-up"    // the pool is growing, or could but for a limit
	TooLarge     Reason = "too-large"     // larger than any node or domain
	OverLimit    Reason = "over-limit"    // larger than the quota's limit
	NoSuchNode   Reason = "no-such-node"  // no node matches
	Taint        Reason = "taint"         // every suitable node has a taint that is not tolerated
	Preempted    Reason = "preempted"     // other work took its place
	Evicted      Reason = "evicted"       // its node threw it out
	NodeLost     Reason = "node-lost"     // its node went away
	CardLost     Reason = "card-lost"     // a card or its plugin failed
	RunnerLost   Reason = "runner-lost"   // the CI runner went away
	TimeLimit    Reason = "time-limit"    // a step, job or allocation ran out of time
	NoEvidence   Reason = "no-evidence"   // everything was read, and nothing shows a shortage
	Unreadable   Reason = "unreadable"    // the cluster or the log could not be read
	RealFailure  Reason = "real-failure"  // a compile error, a panic or a wrong value
	NeverPattern Reason = "never-pattern" // one of never-rerun-patterns matched
)
