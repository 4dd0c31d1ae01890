// Package safefile writes files so that a failure leaves an earlier one intact.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

// Write replaces the file at path with data, all at once. A device or a pipe is written to, not replaced.
func Write(path string, data []byte) error {
	var err error
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, data, 0o600)
	} else {
		err = atomic.WriteFile(resolve(path), bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; free some space or choose another place. Any earlier file there is unchanged", path, err)
	}
	return nil
}

// resolve returns the one name of a file, which need not exist.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	absolute, _ := filepath.Abs(path) // it fails only without a working folder
	return absolute
}

// Check finds out, before long work, whether writing the outputs is bound to fail, or would destroy an
// input or another output. Empty names are passed over.
func Check(outputs []string, inputs ...string) error {
	for k, path := range outputs {
		info, err := os.Stat(path)
		switch {
		case path == "" || err == nil && !info.Mode().IsRegular() && !info.IsDir():
			continue
		case err == nil && info.IsDir():
			return fmt.Errorf("%s is a folder; name a file", path)
		}
		for _, other := range slices.Concat(outputs[:k], inputs) {
			// In a folder of logs, only a model or a report may be replaced; the reader passes over those.
			inFolder := err == nil && strings.HasPrefix(resolve(path), resolve(other)+string(filepath.Separator)) && !slices.Contains([]string{".rarebit", ".html"}, filepath.Ext(path))
			if other != "" && (inFolder || resolve(other) == resolve(path)) {
				return fmt.Errorf("%s is also an input or another output, and would be overwritten; name another file", path)
			}
		}
		probe, err := os.CreateTemp(filepath.Dir(resolve(path)), ".rarebit-*")
		if err != nil {
			return fmt.Errorf("cannot write %s: %w; choose a folder that exists and is writable", path, errors.Unwrap(err))
		}
		if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
			return err
		}
	}
	return nil
}
