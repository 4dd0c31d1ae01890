// Package safefile writes files so that a failure leaves an earlier one intact.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write replaces the file at path with data, all at once. A device or a pipe is written to, not replaced.
func Write(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, data, 0o600)
	} else {
		err = atomic.WriteFile(target, bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; free some space or choose another place. Any earlier file there is unchanged", path, err)
	}
	return nil
}

// Check finds out, before long work, whether Write is bound to fail or would destroy one of the inputs.
func Check(path string, inputs ...string) error {
	info, err := os.Stat(path)
	if err != nil {
		probe, err := os.CreateTemp(filepath.Dir(path), ".rarebit-*")
		if err != nil {
			return fmt.Errorf("cannot write %s: %w; choose a folder that exists and is writable", path, errors.Unwrap(err))
		}
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", path)
	}
	for _, input := range inputs {
		if other, err := os.Stat(input); err == nil && info.Mode().IsRegular() && os.SameFile(info, other) {
			return fmt.Errorf("%s is also an input, and would be overwritten; name another file", path)
		}
	}
	return nil
}
