package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/rarebit/internal/kernel"
)

// delimited parses lines of separated cells, for CSV, Zeek and ARFF.
//
// Vector instructions find every separator of a chunk, and then parse every cell as a plain decimal.
// Only the cells that are something else are looked at one by one.
type delimited struct {
	spelling
	separator byte
	quotes    quoting
	plans     []plan
	header    []byte // skipped if it comes again
	comment   byte   // starts a line to skip; 0 if none does
}

// locate fills b.ends with −1 and then the position of each cell's end, and b.lineEnds with that of each record's.
func (d *delimited) locate(b *builder, text []byte) (hasQuotes bool) {
	words := (len(text) + 63) / 64
	b.masks = slices.Grow(b.masks[:0], 2*words)[:2*words]
	cells, records := b.masks[:words], b.masks[words:]
	kernel.Best.MatchBytes(cells, text, d.separator, '\n')
	kernel.Best.MatchBytes(records, text, '\n', '\n')
	d.quotes.spans(text, d.separator, true, func(from, to int) {
		hasQuotes = true
		for ; from < to; from = from | 63 + 1 {
			inside := uint64(math.MaxUint64) << (from % 64)
			if from/64 == to/64 {
				inside &= 1<<(to%64) - 1
			}
			cells[from/64] &^= inside
			records[from/64] &^= inside
		}
	})
	b.ends = kernel.Best.AppendPositions(append(b.ends[:0], -1), cells)
	b.lineEnds = kernel.Best.AppendPositions(b.lineEnds[:0], records)
	return hasQuotes
}

// split returns the records of text as trimmed, unquoted cells, with the position at which each record starts.
func (d *delimited) split(text []byte, most int) (records [][]string, starts []int) {
	var b builder
	d.locate(&b, text)
	at := 0
	for _, lineEnd := range b.lineEnds[:min(most, len(b.lineEnds))] {
		var record []string
		for starts = append(starts, int(b.ends[at]+1)); b.ends[at] < lineEnd && len(record) <= MaxColumns; at++ {
			cell, _ := d.quotes.unwrap(View(bytes.TrimSpace(text[b.ends[at]+1 : b.ends[at+1]])))
			record = append(record, cell)
		}
		if records = append(records, record); len(record) > MaxColumns {
			break
		}
	}
	return records, append(starts, int(b.ends[at]+1))
}

// isBlank reports whether text holds nothing but separators, spaces and empty quotes.
func (d *delimited) isBlank(text []byte) bool {
	for _, c := range text {
		if c != d.separator && c != ' ' && c != '\r' && c != '\t' && c != '"' && c != 0x1a {
			return false
		}
	}
	return true
}

// totalsRow starts the line that a spreadsheet puts under a column of numbers or times.
var totalsRow = regexp.MustCompile(`(?i)^(grand )?(totals?|sum):?[,;|\t]`)

// findRecords fills b.first with the index in b.ends that precedes each good record, and notes the other lines.
func (d *delimited) findRecords(b *builder, text []byte, hasQuotes bool) error {
	const byteOrderMark = len("\ufeff")
	block, width, at, number := b.block, len(d.plans), 0, 0
	b.first, block.Lines = b.first[:0], make([]int32, 0, len(b.lineEnds))
	for _, lineEnd := range b.lineEnds {
		line, cells := text[b.ends[at]+1:lineEnd], width
		if at+width >= len(b.ends) || b.ends[at+width] != lineEnd {
			for cells = 1; b.ends[at+cells] != lineEnd; {
				cells++
			}
		}
		switch extra := len(line) - len(d.header); {
		case d.isBlank(line):
			block.Repairs[EmptyLine]++
		case d.header != nil && len(b.first) > 0 && int(lineEnd) == len(text)-1 && isDigit(text[b.ends[b.first[0]]+1]) && totalsRow.Match(line[:min(len(line), 16)]):
			block.Repairs[TitleLine]++
		case line[0] == d.comment && d.comment != 0:
		case d.header != nil && extra >= 0 && extra <= byteOrderMark+1 && bytes.EqualFold(bytes.Trim(line, "\ufeff\r"), d.header):
			block.Repairs[RepeatedHeader]++
		case d.header != nil && extra >= 0 && extra <= 1 && cells == width && d.reordersHeader(line):
			return &Error{block.Source.Name, block.FirstLine + number, errors.New("the header comes again with its columns in another order; give the parts as separate files")}
		case cells == width || cells > width && d.isBlank(text[b.ends[at+width]:lineEnd]):
			b.first, block.Lines = append(b.first, int32(at)), append(block.Lines, int32(number))
		default:
			b.badLine(len(b.first), number, fmt.Errorf("%d cells where the header has %d", cells, width))
		}
		if at, number = at+cells, number+1; hasQuotes {
			number += bytes.Count(line, []byte{'\n'})
		}
	}
	return nil
}

func (d *delimited) reordersHeader(line []byte) bool {
	if first, _, _ := bytes.Cut(line, []byte{d.separator}); len(first) == 0 || isDigit(first[0]) || !bytes.Contains(d.header, first) {
		return false
	}
	sorted := func(text []byte) []string {
		return slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(text)), string(d.separator)))
	}
	return slices.Equal(sorted(line), sorted(d.header))
}

func (d *delimited) parse(b *builder, text []byte) error {
	if err := d.findRecords(b, text, d.locate(b, text)); err != nil {
		return err
	}
	b.addFields(d.plans, d.spelling)
	fields, fussy := make([]int32, 0, len(d.plans)), []int32(nil) // the columns that are parsed, and those of them that need more than Decimals
	for c, p := range d.plans {
		if !p.skip && (!p.plain || p.epoch) {
			fussy = append(fussy, int32(len(fields)))
		}
		if !p.skip {
			fields = append(fields, int32(c))
		}
	}
	before, ends := b.ends, b.withoutReturns(text, len(d.plans))
	cells := b.allocate(len(b.first))
	for row, tileRows := 0, 1+tileCells/len(d.plans); row < len(b.first); row += tileRows {
		tile := b.first[row:min(row+tileRows, len(b.first))]
		from := int(tile[0])
		count := kernel.Pad(int(tile[len(tile)-1])+len(d.plans)-from) + 1 // suits the vector code
		numbers := b.decimals(text, before[from:], ends[from:min(from+count, len(ends))], d.mark)
		for i, first := range tile {
			out, at := cells[(row+i)*len(fields):][:len(fields)], int(first)
			for _, f := range fussy {
				if c := at + int(fields[f]); b.sinks[f].needsText(int(ends[c] - before[c] - 1)) {
					numbers[c-from] = kernel.NotDecimal
				}
			}
			for f := 0; ; f++ {
				if f += copyNumbers(out[f:], numbers[at-from:], fields[f:]); f == len(fields) {
					break
				}
				c := at + int(fields[f])
				out[f] = b.sinks[f].parseAt(row+i, text, int(before[c])+1, int(ends[c]))
			}
		}
	}
	return nil
}

// tileCells are parsed at a time, so that they and their text stay in the first-level cache.
const tileCells = 1024

// copyNumbers copies the chosen fields up to the first that is no number, and counts them.
//
//go:noinline
func copyNumbers(out []Cell, numbers []uint32, fields []int32) int {
	out = out[:len(fields)]
	for f, c := range fields {
		if out[f] = Cell(numbers[c]); out[f] == kernel.NotDecimal {
			return f
		}
	}
	return len(fields)
}

// withoutReturns returns the end of each cell, before any carriage return that ends its record.
func (b *builder) withoutReturns(text []byte, width int) []int32 {
	if bytes.IndexByte(text, '\r') < 0 {
		return b.ends[1:]
	}
	b.trimmed = append(b.trimmed[:0], b.ends[1:]...)
	for _, first := range b.first {
		if last := &b.trimmed[int(first)+width-1]; *last > 0 && text[*last-1] == '\r' {
			*last--
		}
	}
	return b.trimmed
}
