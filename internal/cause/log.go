package cause

// Reasons that only a message can give.
const (
	StockOut       Reason = "stock-out"       // the cloud has no machine of that GPU type just now
	Declared       Reason = "declared"        // the test printed the line that declares saturation
	RerunPattern   Reason = "rerun-pattern"   // one of rerun-patterns matched
	MemoryHeld     Reason = "memory-held"     // another process holds most of the card's memory
	ControllerLost Reason = "controller-lost" // the batch system's controller did not answer
	QueueUnusable  Reason = "queue-unusable"  // the queue is missing, stopped, or does not offer what was asked for
)
