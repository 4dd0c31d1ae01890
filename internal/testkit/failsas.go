package testkit

import (
	"errors"
	"testing"
)

// FailsAs fails the test unless err is of a kind, and its message holds every part.
func FailsAs(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("the error is %v, want one of the kind %q", err, kind)
		return
	}
	Fails(t, err, parts...)
}
