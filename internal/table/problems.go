package table

import (
	"errors"
	"fmt"
)

// The limits on input.
const (
	MaxLine        = 16 << 20
	MaxColumns     = 100_000
	MaxSparseIndex = 1 << 26
	MaxDepth       = 64
	MaxRecords     = 1<<31 - 1
	// maxCellsPerByte, with freeCells to spare, bounds how far JSON keys or sparse ARFF rows may spread.
	maxCellsPerByte = 16
	freeCells       = 1 << 24
)

// ErrLimit is wrapped by every refusal of input past a limit.
var ErrLimit = errors.New("over the limit")

var (
	errLongLine = fmt.Errorf("a line is %w of 16 MiB; check that this is a log, and that no quote is left open", ErrLimit)
	errWide     = fmt.Errorf("the columns are %w of 100,000; give wide data in the sparse LIBSVM format", ErrLimit)
	errSpread   = fmt.Errorf("the records share too few columns: their table would be %w of %d cells for each byte; pick one kind of record with --where, or use the LIBSVM format", ErrLimit, maxCellsPerByte)
)

// Error is a fault at a place in the input.
type Error struct {
	File string
	Line int // from 1; 0 if the fault is in the file as a whole. In binary formats, the record.
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Repair is a kind of oddity that the reader mended or passed over.
type Repair int

// The repairs.
const (
	intact Repair = iota
	TitleLine
	EmptyLine
	RepeatedHeader
	RepeatedName
	SkippedLine
	NotPicked
	SkippedFile
	StrayQuote
	NotUTF8
	OddNumber
	Infinite
	DecimalComma
	GroupedDigits
	repairKinds
)

// Repairs counts each kind of repair.
type Repairs [repairKinds]int

var repairNames = [repairKinds]string{
	TitleLine:      "lines of title, units or totals, skipped",
	EmptyLine:      "empty lines, skipped",
	RepeatedHeader: "repeats of the header, skipped",
	RepeatedName:   "repeated column names, numbered",
	SkippedLine:    "bad lines, skipped",
	NotPicked:      "records that --where does not pick, left out",
	SkippedFile:    "hidden files and documents in folders or archives, skipped",
	StrayQuote:     "cells with an unmatched quote, kept as they are",
	NotUTF8:        `cells with bytes that are not UTF-8, spelled as \xNN (see --encoding)`,
	OddNumber:      "numbers in hexadecimal or with a unit, converted",
	Infinite:       "numbers that are infinite or past 3.4e38, held to a finite value",
	DecimalComma:   "numbers with a decimal comma",
	GroupedDigits:  "numbers with a thousands separator",
}

// Add adds other's counts to r.
func (r *Repairs) Add(other *Repairs) {
	for kind, count := range other {
		r[kind] += count
	}
}

// Describe returns the count of each repair that was made, by its description.
func (r *Repairs) Describe() map[string]int {
	counts := map[string]int{}
	for kind, count := range r {
		if count > 0 && Repair(kind) != intact {
			counts[repairNames[kind]] = count
		}
	}
	return counts
}
