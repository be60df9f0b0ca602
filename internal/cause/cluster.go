package cause

// Reasons that take a reading of the cluster to give.
const (
	PodLimit      Reason = "pod-limit"      // the nodes with free GPUs run as many pods as they may
	OtherResource Reason = "other-resource" // other tenants' disk, huge pages or devices keep a GPU pod out
	AntiAffinity  Reason = "anti-affinity"  // a required anti-affinity rule keeps the pod away
	HostPort      Reason = "host-port"      // a host port that the pod needs is taken
	Queued        Reason = "queued"         // a queue has not admitted the work, and gives no cause
	NoGPUs        Reason = "no-gpus"        // no node advertises the accelerator
	Cordoned      Reason = "cordoned"       // every suitable node is cordoned
	OwnPods       Reason = "own-pods"       // the job's own pods hold what it waits for
	PodAffinity   Reason = "pod-affinity"   // the pod must join a pod that the job does not have on a suitable node
	NoSuchDevice  Reason = "no-such-device" // a claim, its class or a matching device does not exist
	Volume        Reason = "volume"         // the pod's volume is out of reach of the suitable nodes, or in use
	Spread        Reason = "spread"         // a topology spread constraint keeps the pod off the suitable nodes
	NotGPUWork    Reason = "not-gpu-work"   // the work that waits asks for no accelerator
	NotConsidered Reason = "not-considered" // the pod is gated, or its scheduler has not looked at it
	NotModelled   Reason = "not-modelled"   // something that was not read, or is not understood, may keep the pod out
)
