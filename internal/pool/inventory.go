package pool

// Inventory is the node table. Its JSON names are part of the interface and of the record.
type Inventory struct {
	// Rows has one row for each node and accelerator resource (for DRA, driver), by name and resource.
	Rows []Row `json:"nodes"`
	// Totals covers every row, also those that Omitted counts.
	Totals []Total `json:"totals,omitempty"`
	// DomainKeys are the label keys behind each row's Domain, the widest first.
	DomainKeys []string `json:"domainKeys,omitempty"`
	// Omitted counts the rows that a record had no room for.
	Omitted int `json:"omitted,omitempty"`
	// Levels keeps the sums by domain where rows are omitted. Read them through ByLevel.
	Levels []Level `json:"levels,omitempty"`
}

// Row is one accelerator resource on one node. A nil count is unknown.
type Row struct {
	Name     string `json:"name"`
	Resource string `json:"resource"`
	Model    string `json:"model,omitempty"`
	// Sharing is set where a unit is not a whole card.
	Sharing     Sharing `json:"sharing,omitempty"`
	Allocatable int64   `json:"allocatable"`
	Used        *int64  `json:"used"`
	Free        *int64  `json:"free"`
	Schedulable bool    `json:"schedulable"`
	// State says in a few words what is wrong with the node, such as "cordoned".
	State string `json:"state,omitempty"`
	// Domain is the node's value for each of DomainKeys.
	Domain []string `json:"domain,omitempty"`
	// Fit is how the node stands to the job's need, if there is one.
	Fit NodeFit `json:"fit,omitempty"`
	// WhyNot says in a few words why the need does not fit here. It names no other tenant.
	WhyNot string `json:"whyNot,omitempty"`
	// Nuisance marks a node with room for the first pod but not for the whole need.
	Nuisance bool `json:"nuisance,omitempty"`
	// Own, Leftover and Terminating are parts of Used.
	Own         int64 `json:"own,omitempty"`
	Leftover    int64 `json:"leftover,omitempty"`
	Terminating int64 `json:"terminating,omitempty"`
	// Promised is what is kept for work that is about to start. It is neither used nor free.
	Promised int64 `json:"promised,omitempty"`
	// Holders is filled only with show-tenants.
	Holders []Holder `json:"holders,omitempty"`
	// Card is set where the row is one card of the node.
	*Card
}

// Card is a card or a MIG device. Memory is in bytes, and nil is unknown.
type Card struct {
	// Index is as the driver's tool numbers it.
	Index       string `json:"card"`
	UUID        string `json:"uuid,omitempty"`
	MemoryTotal *int64 `json:"memoryTotal"`
	MemoryUsed  *int64 `json:"memoryUsed"`
	MemoryFree  *int64 `json:"memoryFree"`
	Processes   *int64 `json:"processes"`
}

// Sharing is how a card is divided.
type Sharing string

// The ways to share a card.
const (
	MIG         Sharing = "mig"
	TimeSlicing Sharing = "time-slicing"
	MPS         Sharing = "mps"
	// Shares are handed out by a scheduler that also counts each card's memory.
	Shares Sharing = "shares"
)

// NodeFit is how one node stands to a need.
type NodeFit string

const (
	// FitsNow means that the node could take a pod as it is.
	FitsNow NodeFit = "now"
	// FitsLater means that it could once other tenants leave.
	FitsLater NodeFit = "later"
	// FitsNever means that it could not even then.
	FitsNever NodeFit = "never"
)

// Holder is a namespace's share of a row's Used, or the processes of one name on a card.
type Holder struct {
	Namespace string `json:"namespace,omitempty"`
	Process   string `json:"process,omitempty"`
	Count     int64  `json:"count"`
}

// Total sums the rows of one resource.
type Total struct {
	Resource    string `json:"resource"`
	Nodes       int    `json:"nodes"`
	Allocatable int64  `json:"allocatable"`
	Used        *int64 `json:"used"`
	Free        *int64 `json:"free"`
}
