// Package testkit is what the tests of several packages need.
package testkit

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Shared returns the path of a file in the folder of public material beside the checkout, or in
// $RAREBIT_SHARED. It skips the test if the file is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(cmp.Or(os.Getenv("RAREBIT_SHARED"), filepath.Join(filepath.Dir(here), "..", "..", "..", "shared")), name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs ", path)
	}
	return path
}

// Decoded reads a JSON file.
func Decoded[T any](t testing.TB, path string) (value T) {
	t.Helper()
	Check(t, json.Unmarshal(Must(os.ReadFile(path))(t), &value))
	return value
}

// Write makes a temporary file, and returns its path.
func Write[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must unwraps the results of a call: Must(os.ReadFile(path))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Near fails the test unless got is within tolerance of want.
func Near[A, B ~float32 | ~float64 | ~int](t testing.TB, what string, got A, want B, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-float64(want)) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %g", what, float64(got), float64(want), tolerance)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// Fails fails the test unless err's message holds every part.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}
