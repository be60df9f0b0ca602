package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// Check fails the test on an error in its set-up.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// ReadFile returns a file's content.
func ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	Check(tb, err)
	return string(content)
}

// WriteFile writes a file, with any folders that it needs, and returns its path.
func WriteFile(tb testing.TB, path, content string) string {
	tb.Helper()
	Check(tb, os.MkdirAll(filepath.Dir(path), 0o750))
	Check(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Path returns the absolute path of a file, given from the repository's root.
func Path(tb testing.TB, elements ...string) string {
	tb.Helper()
	dir, err := os.Getwd()
	Check(tb, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, filepath.Join(elements...))
		}
	}
	tb.Fatal("no go.mod above the working directory")
	return ""
}
