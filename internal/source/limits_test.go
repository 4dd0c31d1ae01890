package source_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/source"
	. "example.com/rarebit/internal/testkit"
)

// endless repeats a block for ever.
type endless []byte

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestLimitsAreRefusedCheaply(t *testing.T) {
	const mostBytes = 150 << 20
	var keys strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&keys, "{\"k%d\":1}\n", i)
	}
	letters := endless(bytes.Repeat([]byte("x"), 1<<16))
	lines := endless(append(bytes.Clone(letters), '\n'))
	for _, c := range []struct {
		want string
		r    io.Reader
	}{
		{"16 MiB", letters},
		{"no quote is left open", io.MultiReader(strings.NewReader(strings.Repeat("a,b\n", 100_000)+`1,"`), lines)},
		{"100,000", strings.NewReader(strings.Repeat("1,", source.MaxColumns) + "1\n")},
		{"100,000", strings.NewReader("#fields" + strings.Repeat("\ta", source.MaxColumns+1) + "\n")},
		{"2^26", strings.NewReader("1 67108865:1\n")},
		{"64 levels", strings.NewReader(strings.Repeat(`{"a":`, 65) + "1" + strings.Repeat("}", 65))},
		{"64 levels", strings.NewReader(`{"a":` + strings.Repeat("[", 1<<20) + "}")},
		{"too few columns", strings.NewReader(keys.String())},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := stream(t.Context(), source.Options{}, source.Input{Reader: c.r}, func(*source.Batch) error { return nil })
		runtime.ReadMemStats(&after)
		Fails(t, err, c.want)
		Equal(t, c.want+" is a limit", errors.Is(err, fault.ErrLimit), true)
		allocated := after.TotalAlloc - before.TotalAlloc
		if allocated > mostBytes {
			t.Errorf("%s is refused after %d MB", c.want, allocated>>20)
		}
	}
}
