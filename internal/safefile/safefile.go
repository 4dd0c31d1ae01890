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
	info, statErr := os.Stat(path)
	if statErr == nil && !info.Mode().IsRegular() {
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
		if path == "" {
			continue
		}
		if err := checkOutput(path, slices.Concat(outputs[:k], inputs)); err != nil {
			return err
		}
	}
	return nil
}

func checkOutput(path string, others []string) error {
	info, err := os.Stat(path)
	exists := err == nil
	if exists && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", path)
	}
	if exists && !info.Mode().IsRegular() {
		return nil // a device or a pipe
	}
	for _, other := range others {
		if other == "" {
			continue
		}
		if resolve(path) == resolve(other) || exists && isLogIn(other, path) {
			return fmt.Errorf("%s is also an input or another output, and would be overwritten; name another file", path)
		}
	}
	return checkWritable(path)
}

// isLogIn reports whether a reader of the folder would take the file for a log. It passes over models and reports.
func isLogIn(folder, path string) bool {
	inside := strings.HasPrefix(resolve(path), resolve(folder)+string(filepath.Separator))
	extension := filepath.Ext(path)
	return inside && extension != ".rarebit" && extension != ".html"
}

// checkWritable makes and removes a file beside path.
func checkWritable(path string) error {
	probe, err := os.CreateTemp(filepath.Dir(resolve(path)), ".rarebit-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; choose a folder that exists and is writable", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
