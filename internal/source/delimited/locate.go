package delimited

import (
	"bytes"
	"math"
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/source"
)

// positions are where the cells of a chunk lie.
type positions struct {
	masks     []uint64
	ends      []int32 // −1, and then the position of each cell's end
	lineEnds  []int32 // of each record
	hasQuotes bool

	first   []int32 // for each good record, the index in ends that precedes it
	trimmed []int32
}

// locate finds the separators and line breaks that lie outside quotes.
func (p *positions) locate(text []byte, separator byte, quotes Quoting) {
	words := (len(text) + 63) / 64
	p.masks = slices.Grow(p.masks[:0], 2*words)[:2*words]
	cells, records := p.masks[:words], p.masks[words:]
	kernel.Best.MatchBytes(cells, text, separator, '\n')
	kernel.Best.MatchBytes(records, text, '\n', '\n')
	p.hasQuotes = false
	quotes.spans(text, separator, true, func(from, to int) {
		p.hasQuotes = true
		for ; from < to; from = from | 63 + 1 {
			inside := uint64(math.MaxUint64) << (from % 64)
			if from/64 == to/64 {
				inside &= 1<<(to%64) - 1
			}
			cells[from/64] &^= inside
			records[from/64] &^= inside
		}
	})
	p.ends = kernel.Best.AppendPositions(append(p.ends[:0], -1), cells)
	p.lineEnds = kernel.Best.AppendPositions(p.lineEnds[:0], records)
}

// countCells counts the cells after ends[at] up to the end of a line, which are most likely width.
func (p *positions) countCells(at int, lineEnd int32, width int) int {
	if at+width < len(p.ends) && p.ends[at+width] == lineEnd {
		return width
	}
	return slices.Index(p.ends[at:], lineEnd)
}

// withoutReturns returns the end of each cell, before any carriage return that ends its record.
func (p *positions) withoutReturns(text []byte, width int) []int32 {
	if bytes.IndexByte(text, '\r') < 0 {
		return p.ends[1:]
	}
	p.trimmed = append(p.trimmed[:0], p.ends[1:]...)
	for _, first := range p.first {
		if last := &p.trimmed[int(first)+width-1]; *last > 0 && text[*last-1] == '\r' {
			*last--
		}
	}
	return p.trimmed
}

// Split returns the first records of text as trimmed, unquoted cells, with the position at which each starts
// and the last ends. It stops after a record that has too many cells.
func Split(text []byte, separator byte, quotes Quoting, most int) (records [][]string, starts []int) {
	var p positions
	p.locate(text, separator, quotes)
	at := 0
	for _, lineEnd := range p.lineEnds[:min(most, len(p.lineEnds))] {
		starts = append(starts, int(p.ends[at]+1))
		var record []string
		for ; p.ends[at] < lineEnd && len(record) <= source.MaxColumns; at++ {
			value, _ := quotes.Unwrap(cell.View(bytes.TrimSpace(text[p.ends[at]+1 : p.ends[at+1]])))
			record = append(record, value)
		}
		records = append(records, record)
		if len(record) > source.MaxColumns {
			break
		}
	}
	return records, append(starts, int(p.ends[at]+1))
}
