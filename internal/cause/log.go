package cause

// Reasons that only a message can give.
const (
	StockOut       Reason = "stock-out"       // the cloud has no machine of that GPU type just now
	Declared       Reason = "declared"        // the test printed the line that declares the cause
	RerunPattern   Reason = "rerun-pattern"   // one of rerun-patterns matched
	MemoryHeld     Reason = "memory-held"     // another process holds most of the card's memory
	ControllerLost Reason = "controller-lost" // the batch system's controller did not answer
	NoRunner       Reason = "no-runner"       // no runner ever took the job
	Unclear        Reason = "unclear"         // work was waiting, but nothing shows that the job failed for that
	NeverStarted   Reason = "never-started"   // the job's own pod did not start, and the log does not say why
	QueueUnusable  Reason = "queue-unusable"  // the queue is missing, stopped, or does not offer what was asked for
)
