package source

import (
	"errors"

	"example.com/rarebit/internal/fault"
)

// The limits on input.
const (
	MaxLine    = 16 << 20
	MaxColumns = 100_000
	MaxDepth   = 64

	maxCellsPerByte = 16
	freeCells       = 1 << 24
)

// The refusals of input past a limit.
var (
	ErrLongLine = fault.Errorf("a line is %w of 16 MiB; check that this is a log, and that no quote is left open", fault.ErrLimit)
	ErrWide     = fault.Errorf("the columns are %w of 100,000; give wide data in the sparse LIBSVM format", fault.ErrLimit)
	ErrDeep     = fault.Errorf("the record is nested %w of %d levels; flatten it", fault.ErrLimit, MaxDepth)
)

// CheckSpread bounds how many cells some bytes of input may become, as when JSON keys vary or ARFF records are sparse.
func CheckSpread(cells, bytes int) error {
	if cells <= freeCells+maxCellsPerByte*bytes {
		return nil
	}
	return fault.Errorf("the records share too few columns: their table would be %w of %d cells for each byte; "+
		"pick one kind of record with {Where}, or use the LIBSVM format", fault.ErrLimit, maxCellsPerByte)
}

// ErrEmpty is the error for an input without records.
var ErrEmpty = fault.Errorf("%w; give a log with at least one line of data", fault.ErrNoRecords)

// Damaged is the error for input that ends or breaks too early.
func Damaged(err error) error {
	return Unreadable("cannot read it to the end (%w); it may be damaged or cut short, so fetch it again", err)
}

// Unreadable is fault.Errorf for a file that cannot be read as it is.
func Unreadable(format string, args ...any) error {
	return fault.Of(fault.ErrUnreadable, format, args...)
}

// BadRecord is fault.Errorf for one record that cannot be read.
func BadRecord(format string, args ...any) error {
	return fault.Of(fault.ErrBadRecord, format, args...)
}

// ErrNameCount is the fault of Options.Columns that do not fit a file.
var ErrNameCount = errors.New("give one name for each")
