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
	forms        []source.Form
	decimals     []uint32
}

func (v *values) reset() {
	v.before, v.ends, v.forms = v.before[:0], v.ends[:0], v.forms[:0]
}

func (v *values) add(start, end int, form source.Form) {
	v.before = append(v.before, int32(start-1))
	v.ends = append(v.ends, int32(end))
	v.forms = append(v.forms, form)
}

// Fill sets the cells of the batch, once all its records have ended.
func (s *Scanner) Fill() error {
	v := &s.values
	v.text = s.text
	v.decimals = s.builder.Decimals(v.text, v.before, v.ends, cell.Point)
	for k, form := range v.forms {
		if form == source.List || form == source.String && v.text[v.ends[k]-1] == '0' { // "1.10" keeps its spelling
			v.decimals[k] = source.Slow
		}
	}
	return s.Flattener.Fill(v.decimals, v)
}

// Put implements source.Values.
func (v *values) Put(k *source.Sink, row, value int) (cell.Cell, error) {
	start, end := int(v.before[value])+1, int(v.ends[value])
	text, form := v.text[start:end], v.forms[value]
	if form == source.List || form == source.String && end > start && text[len(text)-1] == '0' {
		return k.Parse(row, cell.View(text), form), nil
	}
	decimal := cell.Cell(v.decimals[value])
	if decimal != source.Slow && k.NeedsText(text, decimal) {
		decimal = source.Slow
	}
	if decimal.IsSmall() {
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
