package option

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// NotShown follows a name in a message, in the place of a value for which LooksSecret holds.
const NotShown = "looks like a kubeconfig or a token, so it is not shown; only kubeconfig and github-token take one"

var (
	// A GitHub token, a service account's token, or a key.
	tokenShape = regexp.MustCompile(`\bgh[pousr]_\w{20}|\bgithub_pat_\w{20}|\beyJ[\w-]{10,}\.eyJ|-----BEGIN [A-Z ]*PRIVATE KEY`)
	base64Run  = regexp.MustCompile(`^["']?([A-Za-z0-9+/]{4})+`)
	// Every usable kubeconfig has these keys, in YAML or in JSON.
	kubeconfigKeys = []*regexp.Regexp{regexp.MustCompile(`clusters"?:`), regexp.MustCompile(`server"?:`), regexp.MustCompile(`contexts"?:`)}
)

// LooksSecret reports whether a value that was given in the wrong place must be kept out of messages.
func LooksSecret(value string) bool {
	return tokenShape.MatchString(value) || LooksLikeKubeconfig(value)
}

// LooksLikeKubeconfig reports whether text holds a kubeconfig, or opens with one in base64.
func LooksLikeKubeconfig(text string) bool {
	packed := base64Run.FindString(strings.Join(strings.Fields(text), ""))
	decoded, _ := base64.StdEncoding.DecodeString(strings.TrimLeft(packed, `"'`)) // the pattern admits only what decodes
	for _, key := range kubeconfigKeys {
		if !key.MatchString(text) && !key.Match(decoded) {
			return false
		}
	}
	return true
}
