package slurm

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
)

var (
	amount = regexp.MustCompile(`([\w/:.-]+)=(\d+(?:\.\d+)?)([MGTP]?)`)
	// sharedLimits are those that jobs use up together. Slurm gives the same reason whether one is in use or is too small.
	sharedLimits = regexp.MustCompile(`\b(?:GrpTRES|MaxTRESPU|MaxTRESPA)=(\S+)`)
	partitionQOS = regexp.MustCompile(`\bQoS=([\w.-]+)\s`)
)

// amountsIn reads a list of trackable resources. Memory is in MiB, as limits have it. A limit of N is none.
func amountsIn(list string) map[string]float64 {
	amounts := map[string]float64{}
	for _, found := range amount.FindAllStringSubmatch(list, -1) {
		value, _ := strconv.ParseFloat(found[2], 64) // the pattern admits only numbers
		amounts[found[1]] = value * float64(int64(1)<<(10*strings.Index("MGTP", found[3])))
	}
	return amounts
}

// exceeds names a shared limit in scontrol's assoc_mgr listing that the job is above all by itself.
func (j job) exceeds(listing string) string {
	asked := amountsIn(j.resources)
	for _, limits := range sharedLimits.FindAllStringSubmatch(listing, -1) {
		for name, limit := range amountsIn(limits[1]) {
			if asked[name] > limit {
				return name + "=" + strconv.FormatFloat(limit, 'f', -1, 64)
			}
		}
	}
	return ""
}

// limitBelow gives "" if the job is within the limits that its reason speaks of, or if they cannot be read.
func (c client) limitBelow(ctx context.Context, j job, account string) string {
	show := func(args ...string) string {
		out, _ := c.ask(ctx, "scontrol", append([]string{"show"}, args...)...) // a limit that is not known is waited for
		return out
	}
	if strings.HasPrefix(j.reason, "Assoc") {
		return j.exceeds(ownAssociations(show("assoc_mgr", "flags=assoc"), j.user, account))
	}
	// A partition's QOS overrides the job's own.
	qos := j.qos
	if found := partitionQOS.FindStringSubmatch(show("partition", j.partition)); found != nil && !strings.Contains(j.partition, ",") {
		qos = found[1]
	}
	return j.exceeds(show("assoc_mgr", "flags=qos", "qos="+qos))
}

var association = regexp.MustCompile(`^\S* Account=(\S+) UserName=([^\s(]*)(?s:.*?)ParentAccount=([^\s(]*)`)

// ownAssociations keeps the records of the user in an account, and of that account and those above it.
func ownAssociations(listing, user, account string) string {
	var kept strings.Builder
	records := strings.Split(listing, "ClusterName=")
	for seen := map[string]bool{"": true}; !seen[account]; user = "" {
		seen[account] = true
		var parent string
		for _, record := range records {
			if found := association.FindStringSubmatch(record); found != nil && found[1] == account && (found[2] == "" || found[2] == user) {
				kept.WriteString(record)
				parent = cmp.Or(parent, found[3])
			}
		}
		account = parent
	}
	return kept.String()
}
