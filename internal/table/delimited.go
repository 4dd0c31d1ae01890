package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// delimited parses lines of separated cells, for CSV, Zeek and ARFF.
//
// Vector instructions find every separator of a chunk. Then the cells are parsed a column at a time, so
// that the branches see one kind of value and are predicted.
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
			cell, _ := d.quotes.unwrap(view(bytes.TrimSpace(text[b.ends[at]+1 : b.ends[at+1]])))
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

// findRecords fills b.first with the index in b.ends that precedes each good record, and notes the other lines.
func (d *delimited) findRecords(b *builder, text []byte, hasQuotes bool) {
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
		case line[0] == d.comment && d.comment != 0:
		case d.header != nil && extra >= 0 && extra <= byteOrderMark+1 && bytes.EqualFold(bytes.Trim(line, "\ufeff\r"), d.header):
			block.Repairs[RepeatedHeader]++
		case cells == width || cells > width && d.isBlank(text[b.ends[at+width]:lineEnd]):
			b.first, block.Lines = append(b.first, int32(at)), append(block.Lines, int32(number))
		default:
			b.badLine(len(b.first), number, fmt.Errorf("%d cells where the header has %d", cells, width))
		}
		if at, number = at+cells, number+1; hasQuotes {
			number += bytes.Count(line, []byte{'\n'})
		}
	}
}

func (d *delimited) parse(b *builder, text []byte) error {
	d.findRecords(b, text, d.locate(b, text))
	b.addFields(d.plans, d.spelling)
	const tileRows = 64 // their text, ends and cells stay in the first-level cache
	cells, width := b.allocate(len(b.first)), len(b.block.Fields)
	for row := 0; row < len(b.first); row += tileRows {
		tile, field := b.first[row:min(row+tileRows, len(b.first))], 0
		for c := range d.plans {
			if !d.plans[c].skip {
				b.sinks[field].parseColumn(cells[row*width+field:], width, row, text, b.ends[c:], tile, c == len(d.plans)-1)
				field++
			}
		}
	}
	return nil
}

// parseColumn parses one cell of each record in tile. This loop sets the reader's speed.
func (k *sink) parseColumn(out []Cell, stride, row int, text []byte, ends, tile []int32, isLast bool) {
	for i := 0; i < len(tile); i++ {
		if k.plain() {
			i += shortNumbers(out[i*stride:], stride, text, ends, tile[i:], uint64(k.fastMark()^'0'))
		}
		for ; i < len(tile); i++ {
			start, end := int(ends[tile[i]])+1, int(ends[tile[i]+1])
			if isLast && end > start && text[end-1] == '\r' {
				end--
			}
			if n := end - start; n < longText && k.plain() && !isDigit(text[start]) && text[start] != '-' {
				out[i*stride] = k.lookUp(row+i, shortKey(wordAt(text, start), n), view(text[start:end]))
				continue
			}
			if out[i*stride] = k.parseAt(row+i, text, start, end); end-start <= 8 {
				break
			}
		}
	}
}

// shortNumbers parses cells while they are unsigned decimals of up to eight characters, and counts them.
// It calls nothing, so that its state stays in registers.
func shortNumbers(out []Cell, stride int, text []byte, ends, tile []int32, mark uint64) int {
	for i, first := range tile {
		start := int(ends[first]) + 1
		spare := uint(start + 8 - int(ends[first+1]))
		if spare > 7 {
			return i
		}
		x := (wordAt(text, start) ^ zeros) << (8 * spare)
		others := nonDigits(x)
		if others == 0 {
			out[i*stride] = Cell(math.Float32bits(float32(int32(eightDigits(x)))))
			continue
		}
		x, decimals, ok := withoutMark(x, others, mark)
		if !ok || spare == 7 {
			return i
		}
		out[i*stride] = Cell(math.Float32bits(float32(float64(int32(eightDigits(x))) / powersOfTen[decimals&31])))
	}
	return len(tile)
}
