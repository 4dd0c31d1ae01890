package jsonl

import (
	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"github.com/valyala/fastjson"
)

// values are where the values of a batch lie in its text.
type values struct {
	text         []byte
	before, ends []int32
	spelled      []spelled
	decimals     []uint32
}

// spelled is a value that is not what its digits say: a list, or a string such as "1.10".
type spelled struct {
	value int
	mark  uint32
}

// The marks stand in decimals, where they are neither small nor anything that the kernel writes.
const (
	listMark   = source.Slow - 1
	stringMark = source.Slow - 2
)

func (v *values) reset() {
	v.before, v.ends, v.spelled = v.before[:0], v.ends[:0], v.spelled[:0]
}

func (v *values) add(start, end int) {
	v.before = append(v.before, int32(start-1))
	v.ends = append(v.ends, int32(end))
}

// setForm tells the form of the last value, whose text ends with the given byte.
func (v *values) setForm(form source.Form, last byte) {
	switch {
	case form == source.List:
		v.spelled = append(v.spelled, spelled{len(v.ends) - 1, listMark})
	case form == source.String && last == '0':
		v.spelled = append(v.spelled, spelled{len(v.ends) - 1, stringMark})
	}
}

// Fill sets the cells of the batch, once all its records have ended.
func (s *Scanner) Fill() error {
	v := &s.values
	v.text = s.text
	v.decimals = s.builder.Decimals(v.text, v.before, v.ends, cell.Point)
	for _, special := range v.spelled {
		v.decimals[special.value] = special.mark
	}
	return s.Flattener.Fill(v.decimals, v)
}

// Put implements source.Values.
func (v *values) Put(k *source.Sink, row, value int) (cell.Cell, error) {
	start, end := int(v.before[value])+1, int(v.ends[value])
	text, decimal := v.text[start:end], cell.Cell(v.decimals[value])
	switch {
	case decimal == listMark:
		return k.Parse(row, cell.View(text), source.List), nil
	case decimal == stringMark:
		return k.Parse(row, cell.View(text), source.String), nil
	case decimal == source.Slow || k.NeedsText(text, decimal):
		return k.ParseAt(row, v.text, start, end, source.Slow), nil
	case decimal.IsSmall():
		return decimal, nil
	}
	return k.ParseAt(row, v.text, start, end, decimal), nil
}

// appendValue spells a value as Zeek's TSV would: a list has commas between its items.
func appendValue(text []byte, value *fastjson.Value) []byte {
	switch value.Type() {
	case fastjson.TypeString:
		return append(text, value.GetStringBytes()...)
	case fastjson.TypeNull:
		return text
	case fastjson.TypeArray:
		for i, item := range value.GetArray() {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendValue(text, item)
		}
		return text
	default:
		return value.MarshalTo(text)
	}
}

// formOf takes a list of one item for that item, and an empty one for no value.
func formOf(value *fastjson.Value) source.Form {
	items := value.GetArray()
	switch {
	case len(items) > 1:
		return source.List
	case len(items) == 1:
		return formOf(items[0])
	case value.Type() == fastjson.TypeString:
		return source.String
	}
	return source.Bare
}
