package verdict

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// The code under test can forge a record, so these hold when reading as well as when writing.
const (
	maxTextBytes   = 600
	maxNameBytes   = 253
	maxQuotations  = 5
	maxNotes       = 4
	maxRecordRows  = 40
	maxListEntries = 8
	maxLevels      = 2
	maxDomains     = 16
	maxCount       = 1 << 48
	maxNeedPods    = 100_000
)

var reasonWord = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// Clip shortens text to at most limit bytes, never cutting a character in half.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

func clipName(name string) string { return Clip(name, maxNameBytes) }
func clipText(text string) string { return Clip(text, maxTextBytes) }

// firstOf returns a copy of the first limit items, each passed through bound.
func firstOf[T any](items []T, limit int, bound func(T) T) []T {
	var kept []T
	for _, item := range items[:min(len(items), limit)] {
		kept = append(kept, bound(item))
	}
	return kept
}

func boundVerdict(v *Verdict) *Verdict {
	if v == nil || !v.Cause.Valid() {
		return nil
	}
	bounded := Verdict{
		Cause:    v.Cause,
		Reason:   v.Reason,
		Message:  clipText(v.Message),
		Evidence: firstOf(v.Evidence, maxQuotations, boundEvidence),
		SetAside: firstOf(v.SetAside, maxQuotations, boundEvidence),
		Notes:    firstOf(v.Notes, maxNotes, clipText),
		RuledOut: firstOf(v.RuledOut, maxListEntries, func(c cause.Cause) cause.Cause { return cause.Cause(clipName(string(c))) }),
	}
	if !reasonWord.MatchString(string(v.Reason)) {
		bounded.Reason = cause.Unreadable
	}
	if need := v.Need; need != nil && need.PerPod >= 0 && need.PerPod <= maxCount && need.Pods > 0 && need.Pods <= maxNeedPods {
		bounded.Need = &pool.Size{Resource: clipName(need.Resource), PerPod: need.PerPod, Pods: need.Pods, SameDomain: clipName(need.SameDomain), Total: boundCount(need.Total)}
	}
	return &bounded
}

func boundEvidence(e Evidence) Evidence {
	return Evidence{Text: clipText(e.Text), Subject: clipName(e.Subject), Signature: clipName(e.Signature), Why: clipName(e.Why)}
}

func boundInventory(inventory *pool.Inventory) *pool.Inventory {
	if inventory == nil {
		return nil
	}
	rows := firstOf(pool.ByRelevance(inventory.Rows), maxRecordRows, boundRow)
	return &pool.Inventory{
		Rows:       rows,
		Totals:     firstOf(inventory.Totals, maxListEntries, boundTotal),
		DomainKeys: firstOf(inventory.DomainKeys, maxListEntries, clipName),
		Omitted:    boundOmitted(inventory.Omitted) + len(inventory.Rows) - len(rows),
		Levels:     firstOf(inventory.ByLevel(), maxLevels, boundLevel),
	}
}

func boundRow(row pool.Row) pool.Row {
	row.Name, row.Resource, row.Model = clipName(row.Name), clipName(row.Resource), clipName(row.Model)
	row.State, row.WhyNot = clipName(row.State), clipName(row.WhyNot)
	row.Sharing, row.Fit = pool.Sharing(clipName(string(row.Sharing))), pool.NodeFit(clipName(string(row.Fit)))
	row.Allocatable, row.Used, row.Free = boundCount(row.Allocatable), boundKnown(row.Used), boundKnown(row.Free)
	row.Own, row.Leftover, row.Terminating = boundCount(row.Own), boundCount(row.Leftover), boundCount(row.Terminating)
	row.Promised = boundCount(row.Promised)
	row.Domain = firstOf(row.Domain, maxListEntries, clipName)
	row.Holders = firstOf(row.Holders, maxListEntries, func(h pool.Holder) pool.Holder {
		return pool.Holder{Namespace: clipName(h.Namespace), Process: clipName(h.Process), Count: boundCount(h.Count)}
	})
	if c := row.Card; c != nil {
		row.Card = &pool.Card{
			Index: clipName(c.Index), UUID: clipName(c.UUID), Processes: boundKnown(c.Processes),
			MemoryTotal: boundKnown(c.MemoryTotal), MemoryUsed: boundKnown(c.MemoryUsed), MemoryFree: boundKnown(c.MemoryFree),
		}
	}
	return row
}

func boundLevel(level pool.Level) pool.Level {
	domains := firstOf(level.Domains, maxDomains, func(d pool.DomainTotal) pool.DomainTotal {
		return pool.DomainTotal{Path: clipName(d.Path), Total: boundTotal(d.Total)}
	})
	return pool.Level{Key: clipName(level.Key), Domains: domains, Omitted: boundOmitted(level.Omitted) + len(level.Domains) - len(domains)}
}

func boundOmitted(n int) int { return min(max(n, 0), 1<<30) }

func boundTotal(total pool.Total) pool.Total {
	total.Resource, total.Nodes = clipName(total.Resource), max(total.Nodes, 0)
	total.Allocatable, total.Used, total.Free = boundCount(total.Allocatable), boundKnown(total.Used), boundKnown(total.Free)
	return total
}

func boundCount(n int64) int64 { return min(max(n, 0), maxCount) }

func boundKnown(n *int64) *int64 {
	if n == nil {
		return nil
	}
	return new(boundCount(*n))
}
