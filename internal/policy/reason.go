package policy

// Action is what is done about an attempt.
type Action string

const (
	// Rerun asks GitHub for another attempt.
	Rerun Action = "rerun"
	// Fail lets the failure stand.
	Fail Action = "fail"
	// Skip means that there is nothing to decide, or not yet.
	Skip Action = "skip"
)

// Reason says why, in one word that never changes. docs/rerun.md lists them all.
type Reason string

// Reasons for Rerun.
const (
	// Qualifies: every failed job has a cause in rerun-on, and the budget and the guards allow it.
	Qualifies Reason = "qualifies"
	// PartlyQualifies: only some failed jobs qualify, and when-mixed is rerun.
	PartlyQualifies Reason = "partly-qualifies"
)

// Reasons for Fail.
const (
	// NotQualified: no failed job has a cause in rerun-on.
	NotQualified Reason = "not-qualified"
	// Mixed: some failed jobs qualify and others do not.
	Mixed Reason = "mixed"
	// UnknownCause: all that stands in the way is a job whose evidence could not be read.
	UnknownCause Reason = "unknown-cause"
	// OnlyIgnored: only jobs in ignore-jobs, or steps in ignore-steps, failed.
	OnlyIgnored Reason = "only-ignored"
	// SingleAttempt: a job that would be rerun forbids it in its record.
	SingleAttempt Reason = "single-attempt"
	// MaxAttempts: another attempt would pass max-attempts.
	MaxAttempts Reason = "max-attempts"
	// MaxTotalTime: another attempt would pass max-total-time.
	MaxTotalTime Reason = "max-total-time"
	// BudgetUnknown: a record, a log or an earlier attempt is unreadable, so the tries cannot be counted.
	BudgetUnknown Reason = "budget-unknown"
	// EventNotListed: the run's event is not in events.
	EventNotListed Reason = "event-not-listed"
	// MergeQueue: a rerun would not put the pull request back in the queue.
	MergeQueue Reason = "merge-queue"
	// NoRecord: no record says what a comment-triggered run tested.
	NoRecord Reason = "no-record"
	// RecordsDisagree: the records of a comment-triggered run name different pull requests or commits.
	RecordsDisagree Reason = "records-disagree"
	// GuardUnreadable: the run, its pull request or the list of newer runs could not be read.
	GuardUnreadable Reason = "guard-unreadable"
	// TooOld: GitHub reruns nothing after 30 days.
	TooOld Reason = "too-old"
	// NotRerunnable: GitHub will not rerun this run, and does not say why.
	NotRerunnable Reason = "not-rerunnable"
	// NoPermission: the token lacks actions: write.
	NoPermission Reason = "no-permission"
	// RequestFailed: the rerun call failed in some other way.
	RequestFailed Reason = "request-failed"
)

// Reasons for Skip.
const (
	// Passed: the run is green.
	Passed Reason = "passed"
	// PassedAfterRerun: the run is green, and an earlier attempt was not.
	PassedAfterRerun Reason = "passed-after-rerun"
	// NoFailedJobs: no job failed, as in a run that awaits approval or could not start.
	NoFailedJobs Reason = "no-failed-jobs"
	// AlreadyRerun: the run is past this attempt.
	AlreadyRerun Reason = "already-rerun"
	// StillRunning: the attempt has not ended.
	StillRunning Reason = "still-running"
	// Cancelled: a person cancelled the run, or nothing says what did.
	Cancelled Reason = "cancelled"
	// Concurrency: a newer run in its concurrency group cancelled it.
	Concurrency Reason = "concurrency"
	// PullClosed: the pull request is no longer open.
	PullClosed Reason = "pr-closed"
	// PullMoved: the pull request is at another commit.
	PullMoved Reason = "pr-moved"
	// NewerRun: a newer run exists of the same workflow, event, head repository and branch, or for the same pull request.
	NewerRun Reason = "newer-run"
	// Delayed: delay has not passed since the failure.
	Delayed Reason = "delayed"
	// NoRoom: the recorded need does not fit the cluster yet.
	NoRoom Reason = "no-room"
	// RoomUnknown: the cluster that the sweep was given cannot show whether the need fits.
	RoomUnknown Reason = "room-unknown"
	// SweepCap: this sweep has made max-reruns reruns.
	SweepCap Reason = "sweep-cap"
	// AlreadyExplained: an earlier check holds the final decision on this attempt.
	AlreadyExplained Reason = "already-explained"
	// HandedOff: another workflow was dispatched to decide.
	HandedOff Reason = "handed-off"
	// NothingToRerun: a sweep found no run to decide on.
	NothingToRerun Reason = "nothing-to-rerun"
	// SweepIncomplete: a sweep decided on no run, because of a fault or the rate limit.
	SweepIncomplete Reason = "sweep-incomplete"
)

// Final reports whether a Fail for this reason would stand however often the same attempt were read.
func (r Reason) Final() bool {
	switch r {
	case UnknownCause, BudgetUnknown, GuardUnreadable, NoPermission, RequestFailed:
		return false
	default:
		return true
	}
}
