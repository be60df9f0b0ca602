package pool

import (
	"fmt"
	"strings"
	"time"
)

// Span writes a duration as options take it, without the parts that are zero: 4h, 1h5m, 40s.
func Span(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Count writes an amount with its noun, such as "1 GPU" or "2 pods".
func Count[N int | int64](amount N, noun string) string {
	if amount == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", amount, noun)
}

// Unit names one of a resource in words that need no knowledge of Kubernetes.
func Unit(resource string) string {
	if resource == NvidiaGPU || resource == "" {
		return "GPU"
	}
	return resource + " device"
}

// DomainWord turns a label key into a noun, such as "rack".
func DomainWord(key string) string {
	if key == HostDomain {
		return "node"
	}
	return key[strings.LastIndex(key, "/")+1:]
}
