package lab

import (
	"os"
	"path/filepath"
	"strings"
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

// WriteProgram writes a file that can be run, and returns its path.
func WriteProgram(tb testing.TB, path, content string) string {
	tb.Helper()
	Check(tb, os.Chmod(WriteFile(tb, path, content), 0o700))
	return path
}

// WantError fails the test unless err holds every one of parts.
func WantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

// Must unwraps a result in a test's set-up, where an error would be the test's own fault.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
