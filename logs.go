package rarebit

import (
	"io"
	"slices"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/records"
)

// Logs are where records come from. The format comes from the content; to read Parquet, also import example.com/rarebit/parquet.
type Logs struct{ inputs []source.Input }

// FromFiles returns files and folders, in the order given. The path "-" is standard input.
func FromFiles(paths ...string) Logs { return Logs{inputs: source.Arguments(paths...)} }

// FromReader returns a stream, which can be used once. Errors call it by the name.
// After a failure or cancellation, one more Read of r may still be under way.
func FromReader(name string, r io.Reader) Logs {
	input := source.Input{Name: name, Reader: r}
	if r == nil { // the name would be taken for a path
		input.Feed = func(*source.File) error { return fault.Optionf("its reader is nil") }
	}
	return Logs{inputs: []source.Input{input}}
}

// FromRecords returns records in memory, which must not change while they are in use.
func FromRecords(all []Record) Logs { return Logs{inputs: []source.Input{records.Input(all)}} }

// And returns these logs followed by others.
func (l Logs) And(others Logs) Logs { return Logs{inputs: slices.Concat(l.inputs, others.inputs)} }

func (l Logs) check() error {
	if len(l.inputs) == 0 {
		return fault.Of(fault.ErrNoRecords, "there are no logs; give at least one")
	}
	return nil
}
