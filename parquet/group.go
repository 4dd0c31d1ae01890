package parquet

import (
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
)

var dialect = source.Dialect{Mark: cell.Point}

// groupReader reads one row group.
type groupReader struct {
	file    *source.File
	plans   []source.Plan
	columns []*column // those that are not skipped
	first   int       // the group's first record in the file
}

// read cuts the group into batches that take turns at each column: while one batch is at the next
// column, the following batch can begin.
func (g *groupReader) read(rows int) error {
	step := max(16, g.file.BatchBytes()/4/max(len(g.columns), 1))
	earlier := make(chan struct{})
	close(earlier)
	for from := 0; from < rows; from += step {
		before, passed := earlier, make(chan struct{}, len(g.columns))
		earlier = passed
		err := g.file.Submit(func(b *source.Builder) error { return g.parse(b, from, min(step, rows-from), before, passed) })
		if err != nil {
			return err
		}
	}
	if err := g.file.Drain(); err != nil {
		return err
	}
	for _, column := range g.columns {
		if err := column.close(); err != nil {
			return err
		}
	}
	return nil
}

// parse makes one batch. It takes a token from before as it comes to each column, and gives one to passed as it leaves.
func (g *groupReader) parse(b *source.Builder, from, rows int, before <-chan struct{}, passed chan<- struct{}) error {
	b.Begin(g.file.Source, g.first+from+1, rows*len(g.plans))
	b.AddColumns(g.plans, &dialect)
	cells, byColumn := b.Allocate(rows), source.Scratch[[]cell.Cell](b)
	*byColumn = slices.Grow((*byColumn)[:0], len(cells))[:len(cells)]
	for c, column := range g.columns {
		if err := g.file.Await(before); err != nil {
			return err
		}
		if err := column.read(b.Sinks()[c], (*byColumn)[c*rows:][:rows]); err != nil {
			return source.Damaged(err) // which ends the wait of later batches
		}
		passed <- struct{}{}
	}
	interleave(cells, *byColumn, rows)
	return nil
}

// interleave turns columns of n cells into rows, four columns at a time within a tile that stays in the cache.
func interleave(rows, columns []cell.Cell, n int) {
	const tile = 64
	width := len(rows) / n
	for from := 0; from < n; from += tile {
		count := min(tile, n-from)
		column := func(c int) []cell.Cell { return columns[c*n+from:][:count] }
		c := 0
		for ; c+4 <= width; c += 4 {
			first, second := column(c), column(c+1)
			third, fourth := column(c+2), column(c+3)
			at := from*width + c
			for i := range count {
				*(*[4]cell.Cell)(rows[at:]) = [4]cell.Cell{first[i], second[i], third[i], fourth[i]}
				at += width
			}
		}
		for ; c < width; c++ {
			for i, value := range column(c) {
				rows[(from+i)*width+c] = value
			}
		}
	}
}
