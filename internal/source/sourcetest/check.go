package sourcetest

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"unicode/utf8"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/testkit"
)

// Case is a log, and how Log.String spells it or else a part of its error.
type Case struct {
	Text        string
	Options     source.Options
	Want, Fails string
}

// Run reads each case in one chunk, and in the smallest chunks on several threads.
func Run(t *testing.T, cases map[string]Case) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.check(t)
			c.Options.ChunkSize = 1
			c.Options.Threads = 3
			c.check(t)
		})
	}
}

func (c *Case) check(t *testing.T) {
	t.Helper()
	log, err := Read(t, c.Options, Text(c.Text))
	if c.Fails != "" {
		testkit.Fails(t, err, c.Fails)
		return
	}
	testkit.Check(t, err)
	testkit.Equal(t, fmt.Sprintf("with ChunkSize %d, the log", c.Options.ChunkSize), log.String(), c.Want)
}

// ReadTwice reads a text in one chunk and in small ones. It fails the test if the two differ, or give text that is not UTF-8.
func ReadTwice(t *testing.T, o source.Options, text string, chunkSize uint8) (*Log, error) {
	t.Helper()
	whole, err := Read(t, o, Text(text))
	o.ChunkSize = 1 + int(chunkSize)
	cut, cutErr := Read(t, o, Text(text))
	if (err == nil) != (cutErr == nil) {
		t.Fatalf("in one chunk the error is %v, and in chunks of %d bytes it is %v", err, o.ChunkSize, cutErr)
	}
	if err != nil {
		return nil, err
	}
	if !whole.Equal(cut) {
		t.Fatalf("in one chunk the log is %q, and in chunks of %d bytes it is %q", whole, o.ChunkSize, cut)
	}
	if !utf8.ValidString(whole.String()) {
		t.Fatalf("%q is not UTF-8", whole)
	}
	return whole, nil
}

// Equal reports whether two logs have the same records and bad lines, on the same lines.
func (l *Log) Equal(other *Log) bool {
	return slices.EqualFunc(l.Records, other.Records, Record.equal) && fmt.Sprint(l.Bad) == fmt.Sprint(other.Bad)
}

func (r Record) equal(other Record) bool {
	sameNumber := func(a, b float32) bool { return a == b || a != a && b != b } // NaN is a missing value
	return r.Line == other.Line && maps.Equal(r.Values, other.Values) && maps.Equal(r.Kept, other.Kept) &&
		slices.Equal(r.Index, other.Index) && slices.EqualFunc(r.Value, other.Value, sameNumber)
}
