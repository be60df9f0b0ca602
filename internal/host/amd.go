package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/child"
	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// amdGPU has what any of amd-smi's commands says of one card.
type amdGPU struct {
	GPU     int    `json:"gpu"`
	Bus     string `json:"bdf"`
	HIPUUID string `json:"hip_uuid"`
	ASIC    struct {
		Model string `json:"market_name"`
	} `json:"asic"`
	Memory struct {
		Total amdAmount `json:"total_vram"`
		Used  amdAmount `json:"used_vram"`
		Free  amdAmount `json:"free_vram"`
	} `json:"mem_usage"`
	Processes []struct {
		// Info is a sentence where there are none.
		Info json.RawMessage `json:"process_info"`
	} `json:"process_list"`
}

type amdAmount struct {
	Value json.RawMessage `json:"value"`
	Unit  string          `json:"unit"`
}

// bytes knows that amd-smi's MB are MiB.
func (a amdAmount) bytes() *int64 {
	if a.Unit != "MB" {
		return nil
	}
	return bytesIn(string(a.Value), 1<<20)
}

// jsonStart skips the warnings that both tools print first, as for a user who is not in the group render.
var jsonStart = regexp.MustCompile(`(?m)^\s*(?:\{|\[\s*[{\]])`)

// decodeLeniently leaves out the fields that hold "N/A" in place of an object or a number.
func decodeLeniently(out []byte, into any) error {
	start := jsonStart.FindIndex(out)
	if start == nil {
		return errors.New("its answer is not JSON: " + child.Gist(string(out)))
	}
	err := json.NewDecoder(bytes.NewReader(out[start[0]:])).Decode(into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mismatch {
		return fmt.Errorf("its answer is not JSON (%w)", err)
	}
	return nil
}

// askAMD gives the cards by index. ROCm 7 wraps the list that ROCm 6 prints.
func askAMD(ctx context.Context, t *tool, args ...string) (map[int]amdGPU, error) {
	out, err := t.call(ctx, append(args, "--json")...)
	var answer struct {
		GPUs []amdGPU `json:"gpu_data"`
	}
	if err == nil {
		err = cmp.Or(decodeLeniently(out, &answer), decodeLeniently(out, &answer.GPUs))
	}
	gpus := map[int]amdGPU{}
	for _, gpu := range answer.GPUs {
		gpus[gpu.GPU] = gpu
	}
	return gpus, err
}

func readAMD(ctx context.Context, t *tool) ([]card, error) {
	metrics, err := askAMD(ctx, t, "metric", "--mem-usage")
	if err != nil {
		return nil, err
	}
	// Memory is enough to go on, and older versions lack some of the rest.
	listed, err := askAMD(ctx, t, "list", "-e")
	if err != nil {
		listed, _ = askAMD(ctx, t, "list")
	}
	models, _ := askAMD(ctx, t, "static", "--asic")
	running, _ := askAMD(ctx, t, "process")
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // a card must not change its name from one look to the next
	}
	var cards []card
	for _, index := range slices.Sorted(maps.Keys(metrics)) {
		c, memory := amdCard(index, listed[index].HIPUUID, listed[index].Bus, models[index].ASIC.Model), metrics[index].Memory
		c.setMemory(memory.Total.bytes(), memory.Used.bytes(), memory.Free.bytes())
		var names []string
		for _, process := range running[index].Processes {
			var info struct{ Name string }
			if json.Unmarshal(process.Info, &info) == nil {
				names = append(names, info.Name)
			}
		}
		if running[index].Processes != nil {
			c.setHolders(names)
		}
		cards = append(cards, c)
	}
	return withDistinctNames(cards), nil
}

var uniqueID = regexp.MustCompile(`^(?:GPU-|0x)0*([1-9a-fA-F][0-9a-fA-F]{0,15})$`)

func amdCard(index int, id, bus, model string) card {
	c := card{Card: pool.Card{Index: strconv.Itoa(index)}, resource: pool.GPU, model: known(model)}
	if digits := uniqueID.FindStringSubmatch(id); digits != nil {
		c.UUID = fmt.Sprintf("GPU-%016s", strings.ToLower(digits[1]))
	}
	c.lock = cmp.Or(strings.ToLower(known(bus)), c.UUID, c.Index)
	return c
}

// withDistinctNames falls back on indexes where a card's partitions all bear its name.
func withDistinctNames(cards []card) []card {
	uses := map[string]int{}
	for _, c := range cards {
		uses["uuid "+c.UUID]++
		uses[c.lock]++
	}
	for i := range cards {
		c := &cards[i]
		if uses["uuid "+c.UUID] > 1 {
			c.UUID = ""
		}
		if uses[c.lock] > 1 {
			c.lock += "/" + c.Index
		}
	}
	return cards
}

// rocmCard's keys change case between versions, which decoding ignores.
type rocmCard struct {
	Total  string `json:"VRAM Total Memory (B)"`
	Used   string `json:"VRAM Total Used Memory (B)"`
	Series string `json:"Card series"`
	ID     string `json:"Unique ID"`
	Bus    string `json:"PCI Bus"`
}

func readROCm(ctx context.Context, t *tool) ([]card, error) {
	out, err := t.call(ctx, "--showmeminfo", "vram", "--showproductname", "--showuniqueid", "--showbus", "--json")
	var answer map[string]rocmCard
	if err = cmp.Or(err, decodeLeniently(out, &answer)); err != nil {
		return nil, err
	}
	byIndex := map[int]rocmCard{}
	for key, listed := range answer {
		if index, err := strconv.Atoi(strings.TrimPrefix(key, "card")); err == nil {
			byIndex[index] = listed
		}
	}
	var cards []card
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		listed := byIndex[index]
		c := amdCard(index, listed.ID, listed.Bus, listed.Series)
		c.setMemory(bytesIn(listed.Total, 1), bytesIn(listed.Used, 1), nil)
		cards = append(cards, c)
	}
	return withDistinctNames(cards), nil
}
