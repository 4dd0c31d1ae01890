package cluster

import (
	"errors"
	"slices"

	"example.com/rarebit/internal/cell"
)

var errMalformed = errors.New("a task's output is malformed; run the same build of rarebit on every machine")

// isWhole reports whether a batch that came from another process can be read, and has so many lists of numbers.
func (e *extractBatch) isWhole(lists int) bool {
	rows, width := len(e.Lines), len(e.Fields)
	lacksNumbers := slices.ContainsFunc(e.Numbers, func(numbers []float32) bool { return len(numbers) != rows })
	if lists == 0 || len(e.Numbers) != lists || lacksNumbers || len(e.Pools) != width || len(e.Cells) != rows*width {
		return false
	}
	for c := range e.Pools {
		pool := &e.Pools[c]
		if !slices.IsSorted(pool.Ends) || len(pool.Ends) > 0 && int(pool.Ends[len(pool.Ends)-1]) > len(pool.Bytes) {
			return false
		}
	}
	for k, c := range e.Cells {
		if !c.IsInline() && c != cell.Missing && !holds(&e.Pools[k%width], c) {
			return false
		}
	}
	return sparseIsWhole(&e.Sparse, rows)
}

// holds reports whether a pool has the value of a cell that is not inline.
func holds(pool *cell.Pool, c cell.Cell) bool {
	if c.IsSpelled() {
		return c.Kind() <= cell.Text && c.Place() < len(pool.Ends)
	}
	return c.Place() < len(pool.Words)
}

func sparseIsWhole(s *cell.SparseRows, rows int) bool {
	if s.Offsets == nil {
		return len(s.Index) == 0
	}
	isOutOfRange := func(index int32) bool { return index < 0 || index > cell.MaxSparseIndex }
	return len(s.Offsets) == rows+1 && s.Offsets[0] == 0 && slices.IsSorted(s.Offsets) &&
		int(s.Offsets[rows]) == len(s.Index) && len(s.Value) == len(s.Index) && !slices.ContainsFunc(s.Index, isOutOfRange)
}
