package fromlog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/cause"
	"github.com/gpurerun/gpu-rerun/internal/signature"
)

// context is what the rest of the log says of messages that are ambiguous alone.
type context struct {
	// gpus is set if the job speaks of accelerators at all.
	gpus bool
	// slurmWithGPUs and slurmWithout are set if a Slurm command was seen to ask for GPUs, or for none.
	slurmWithGPUs, slurmWithout bool
	// oldKubernetes is set if the server is older than 1.34, whose preemption clause tells small nodes from full ones.
	oldKubernetes bool
	// noDevices is set if a listing of ResourceSlices came back empty.
	noDevices bool
	// ownRay is set if the job started its own Ray cluster. rayUsed and rayTotal are the GPUs that ray status shows.
	ownRay            bool
	rayUsed, rayTotal float64
	// idle and busy are set if the job printed that no accelerator is in use, or that some are.
	idle, busy bool
	firstStamp string
}

var (
	gpuModel      = signature.Lazy(`(?i)\b(?:[ahbv][12]00|gb[23]00|l40s?|mi[23]\d0x?|dgx|nvidia)\b| -G ?\d`)
	cpuPartition  = signature.Lazy(`(?i)(?:-p ?|--partition[= ]|partition[=: ]+|^\d+ +)\S*cpu`)
	serverVersion = signature.Lazy(`(?i)server version.*?v1\.(\d+)`)
	gpusInUse     = signature.Lazy(`(?i)\b(\d+)(?: of |/)\d+ gpus (?:in use|used|allocated)|gpu.*\ballocated[=:] ?(\d+)\b`)
	rayGPUs       = signature.Lazy(`'GPU': ([\d.]+)`)
)

// busyOrTooSmall are the signatures that read the same for a full queue or domain and for a small one.
var busyOrTooSmall = []string{"kueue-topology", "volcano-queue", "yunikorn-headroom"}

func speaksOfGPUs(text string) bool {
	return signature.NamesAccelerator(text) || gpuModel().MatchString(text)
}

func (c *context) readCommand(command string) {
	slurm := containsAny(command, "srun ", "salloc ", "sbatch ")
	if c.gpus && !slurm {
		return
	}
	gpus := signature.NamesAccelerator(command) || slurm && speaksOfGPUs(command)
	c.gpus = c.gpus || gpus
	if slurm {
		c.slurmWithGPUs = c.slurmWithGPUs || gpus
		// A batch script, a variable or the next line may ask for them out of sight.
		c.slurmWithout = c.slurmWithout || cpuPartition().MatchString(command) || !gpus && !containsAny(command, "sbatch ", "$", `\`)
	}
}

func (c *context) readLine(s *seen) {
	if !c.gpus && (contains(s.body, "gpu") || contains(s.body, "GPU")) {
		c.gpus = !hasPrefix(s.body, "Runner ") && !hasPrefix(s.body, "Machine name") && !hasPrefix(s.body, "Running on ")
	}
	if c.firstStamp == "" && len(s.Time) > 0 {
		c.firstStamp = string(s.Time)
	}
	if len(s.body) > 0 && isDigit(s.body[0]) && len(s.body) < 120 && contains(s.body, ".0 GPU") {
		usage, _, _ := strings.Cut(string(s.body), " ")
		used, total, _ := strings.Cut(usage, "/")
		c.rayUsed, _ = strconv.ParseFloat(used, 64)
		c.rayTotal, _ = strconv.ParseFloat(total, 64)
	}
}

func (c *context) readFacts(s *seen) {
	body := s.body
	c.noDevices = c.noDevices || hasPrefix(body, "No resources found") && !contains(body, " namespace") && strings.Contains(s.step.commands, "resourceslice")
	if found := serverVersion().FindSubmatch(head(body, 400)); found != nil {
		minor, _ := strconv.Atoi(string(found[1]))
		c.oldKubernetes = minor < 34
	}
	if found := gpusInUse().FindSubmatch(head(body, 400)); found != nil {
		none := string(found[1])+string(found[2]) == "0"
		c.idle, c.busy = c.idle || none, c.busy || !none
	}
	c.ownRay = c.ownRay || contains(body, "local Ray instance")
}

// refine corrects a finding by what the rest of the log says.
func (c *context) refine(f *sighting) {
	full := func(explanation string) { f.Cause, f.Reason, f.Explanation = cause.Saturation, cause.Full, explanation }
	switch {
	case f.System == "kube-scheduler" && f.Reason == cause.TooLarge && c.oldKubernetes:
		full("No node that the pod may use has enough free accelerators.")
	case f.System == "DRA" && c.noDevices:
		f.Cause, f.Reason, f.Explanation = cause.Unsatisfiable, cause.NoSuchDevice, "The cluster publishes no device for the pod's claim."
	case c.idle && !c.busy && slices.Contains(busyOrTooSmall, f.ID):
		f.Cause, f.Reason, f.Explanation = cause.Unsatisfiable, cause.TooLarge, "The work does not fit, although the log shows no accelerator in use."
	case f.System != "Ray":
	case f.Cause == cause.Saturation && c.ownRay:
		f.Cause, f.Reason, f.Explanation = cause.Unsatisfiable, cause.OwnPods, "The job's own actors hold the GPUs of the Ray cluster that it started."
	case f.Cause == cause.Unsatisfiable && strings.Contains(f.text, "resource requests") && c.rayUsed > 0 && !c.ownRay:
		// Ray's second autoscaler words a full cluster like one that is too small.
		if found := rayGPUs().FindStringSubmatch(f.text); found != nil {
			if wanted, _ := strconv.ParseFloat(found[1], 64); wanted <= c.rayTotal && wanted > c.rayTotal-c.rayUsed {
				full("The Ray cluster could hold the request, but its GPUs are claimed.")
			}
		}
	}
}

// aboutGPUs reports whether a shortage is one of accelerators, by its own words or else by its surroundings.
func (c *context) aboutGPUs(f *sighting) bool {
	switch {
	case f.Accelerator || !f.Unnamed:
		return f.Accelerator
	case f.System == "clouds":
		return f.step.gpuMachine
	case f.System == "Slurm":
		if cpuPartition().MatchString(f.text) {
			return false
		}
		return c.slurmWithGPUs || speaksOfGPUs(f.text) || !c.slurmWithout && (c.gpus || !strings.Contains(f.step.commands, "sbatch "))
	}
	// DRA, topology and gangs are for accelerators, unless something else says otherwise.
	return c.gpus || !f.Weak || strings.HasPrefix(f.System, "KAI")
}
