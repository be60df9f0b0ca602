package verdict

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/pool"
)

// masked is what the runner puts in place of a secret.
const masked = "***"

// jsonField is a key, with its value if that is no object and no array of objects.
var jsonField = regexp.MustCompile(`"(\w+)":("(?:[^"\\]|\\.)*"|[\w.+-]+|\[(?:"(?:[^"\\]|\\.)*",?)*\])?`)

// unmask reads a record's body in which the runner has masked the braces, as it does
// when a secret is a JSON file. The keys still say which part each field belongs to.
func unmask(text string) recordBody {
	parts := map[string][]string{}
	part, seen := "", map[string]bool{}
	for _, field := range jsonField.FindAllStringSubmatch(text, -1) {
		key, value := field[1], field[2]
		switch {
		case value == "" && isPart(key) && parts["levels"] == nil:
			part, seen = key, map[string]bool{}
			parts[part] = append(parts[part], "")
			continue
		case value == "", key == "namespace", key == "process", key == "count": // a row's holders are left out
			continue
		case key == "notes" || key == "ruledOut":
			parts["verdict"] = append(parts["verdict"], ","+field[0])
			continue
		case key == "domainKeys" || key == "omitted" && parts["levels"] == nil:
			parts["inventory"] = append(parts["inventory"], ","+field[0])
			continue
		case seen[key]: // the next item of a list
			seen = map[string]bool{}
			parts[part] = append(parts[part], "},{")
		}
		seen[key] = true
		parts[part] = append(parts[part], ","+field[0])
	}
	// What cannot be decoded stays empty, and the caller checks the cause.
	decode := func(part, opening, closing string, into any) {
		if fields := parts[part]; fields != nil {
			_ = json.Unmarshal([]byte(strings.ReplaceAll(opening+strings.Join(fields, "")+closing, `{,"`, `{"`)), into)
		}
	}
	body := recordBody{Verdict: &Verdict{}}
	decode("verdict", "{", "}", body.Verdict)
	decode("evidence", "[{", "}]", &body.Verdict.Evidence)
	decode("setAside", "[{", "}]", &body.Verdict.SetAside)
	decode("need", "{", "}", &body.Verdict.Need)
	if parts["nodes"] != nil {
		body.Inventory = &pool.Inventory{}
		decode("inventory", "{", "}", body.Inventory)
		decode("nodes", "[{", "}]", &body.Inventory.Rows)
		decode("totals", "[{", "}]", &body.Inventory.Totals)
		if body.Inventory.Omitted > 0 {
			body.Inventory.DomainKeys = nil // the sums by domain are lost, and the rows that are left would understate them
		}
	}
	return body
}

func isPart(key string) bool {
	switch key {
	case "verdict", "evidence", "setAside", "need", "inventory", "nodes", "totals", "levels":
		return true
	}
	return false
}
