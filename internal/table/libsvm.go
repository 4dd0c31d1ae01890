package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// libsvm is the sparse text format "label index:value ...". Its label is the one ordinary column.
type libsvm struct{ label plan }

func (o *opener) newLIBSVM(source *Source) libsvm {
	source.Format = "LIBSVM"
	return libsvm{o.declare(source, []Field{{Name: "label"}})[0]}
}

func (l libsvm) cut(text []byte, _ bool) (int, chunkParser, error) { return len(text), l.parse, nil }

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func tokenEnd(line []byte, at int) int {
	for at < len(line) && !isSpace(line[at]) {
		at++
	}
	return at
}

func (l libsvm) parse(b *builder, text []byte) error {
	block, entries := b.block, bytes.Count(text, []byte{':'})
	block.Sparse = SparseRows{Offsets: []int32{0}, Index: make([]int32, 0, entries), Value: make([]float32, 0, entries)}
	label, s := b.addField(l.label, spelling{mark: Point}), &block.Sparse
	var labels []Cell
	for number, line := range lines(text) {
		if comment := bytes.IndexByte(line, '#'); comment >= 0 {
			line = line[:comment]
		}
		if len(line) == 0 {
			block.Repairs[EmptyLine]++
			continue
		}
		labelEnd, start := tokenEnd(line, 0), len(s.Index)
		if bytes.IndexByte(line[:labelEnd], ':') >= 0 { // a record to score needs no label
			labelEnd = 0
		}
		isLimit, err := l.parseEntries(b, line, labelEnd)
		if isLimit {
			return &Error{block.Source.Name, block.FirstLine + number, err}
		}
		if err != nil {
			s.Index, s.Value, s.Wide = s.Index[:start], s.Value[:start], s.Wide[:min(start, len(s.Wide))]
			b.badLine(len(labels), number, err)
			continue
		}
		labels = append(labels, label.parseAt(len(labels), line, 0, labelEnd))
		s.Offsets, block.Lines = append(s.Offsets, int32(len(s.Index))), append(block.Lines, int32(number))
	}
	copy(b.allocate(len(labels)), labels)
	return nil
}

func (libsvm) parseEntries(b *builder, line []byte, at int) (isLimit bool, err error) {
	s := &b.block.Sparse
	start, ascending := len(s.Index), true
	b.before, b.ends = b.before[:0], b.ends[:0]
	for ; at < len(line); at++ {
		if isSpace(line[at]) {
			continue
		}
		index, colon := 0, at
		for ; colon < len(line) && isDigit(line[colon]); colon++ {
			index = min(10*index+int(line[colon]-'0'), MaxSparseIndex+1)
		}
		switch end := tokenEnd(line, colon); {
		case colon == at && bytes.HasPrefix(line[at:], []byte("qid:")):
			at = end
		case colon == at || colon+1 >= end || line[colon] != ':':
			return false, fmt.Errorf("%.40q is not index:value", line[at:end])
		case index > MaxSparseIndex:
			return true, fmt.Errorf("index %.40s is %w of 2^26; renumber or hash the features", line[at:colon], ErrLimit)
		default:
			ascending = ascending && (len(s.Index) == start || s.Index[len(s.Index)-1] < int32(index))
			s.Index, b.before, b.ends, at = append(s.Index, int32(index)), append(b.before, int32(colon)), append(b.ends, int32(end)), end
		}
	}
	for e, number := range b.decimals(line, b.before, b.ends, Point) {
		if number == kernel.NotDecimal || b.Wide {
			text := line[b.before[e]+1 : b.ends[e]]
			r := readValue(View(text), Point)
			if number = uint32(Number(r.value)); !r.isValue {
				return false, fmt.Errorf("the value %.40q is not a number", text)
			}
			if b.block.Repairs[r.repair]++; b.Wide {
				s.Wide = append(s.Wide, r.value)
			}
		}
		s.Value = append(s.Value, math.Float32frombits(number))
	}
	if !ascending {
		return false, s.SortFrom(start)
	}
	return false, nil
}

// SortFrom orders the entries from start on, which are one record's, so that their order in the file changes no bit of a score.
func (s *SparseRows) SortFrom(start int) error {
	order := make([]uint64, len(s.Index)-start)
	for k, index := range s.Index[start:] {
		order[k] = uint64(index)<<32 | uint64(k)
	}
	slices.Sort(order)
	values, wide := slices.Clone(s.Value[start:]), slices.Clone(s.Wide[min(start, len(s.Wide)):])
	for k, entry := range order {
		if k > 0 && entry>>32 == order[k-1]>>32 {
			return fmt.Errorf("index %d occurs twice", entry>>32)
		}
		if s.Index[start+k], s.Value[start+k] = int32(entry>>32), values[uint32(entry)]; len(wide) > 0 {
			s.Wide[start+k] = wide[uint32(entry)]
		}
	}
	return nil
}
