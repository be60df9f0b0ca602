package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gpurerun/gpu-rerun/internal/plaintext"
	"github.com/gpurerun/gpu-rerun/internal/verdict"
)

// JSON encodes a struct as one object, with "tool" added as its first field.
func JSON(result any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return "", err
	}
	fields, ok := strings.CutPrefix(out.String(), "{\n")
	if !ok {
		return "", fmt.Errorf("a %T is not a JSON object with fields", result)
	}
	return "{\n  \"tool\": \"" + verdict.Tool + "\",\n" + plaintext.EscapeJSON(fields), nil
}
