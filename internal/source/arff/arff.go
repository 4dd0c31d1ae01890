// Package arff reads Weka's format: declared attributes, then comma-separated or sparse records.
package arff

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/delimited"
)

// Format is known by @relation or @attribute.
var Format = source.Format{Recognize: recognize}

const word = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}]+`

var (
	start       = regexp.MustCompile(`(?i)^@(relation|attribute)\s`)
	attribute   = regexp.MustCompile(`(?i)^@attribute\s+(` + word + `)\s*(?:\{\s*(` + word + `)?|([a-z]+))`)
	sparseEntry = regexp.MustCompile(`(\d+)\s+(` + word + `)`)
)

// types has the empty name for a list of nominal values.
var types = map[string]cell.Declared{
	"numeric": cell.AsQuantity,
	"real":    cell.AsQuantity,
	"integer": cell.AsQuantity,
	"date":    cell.AsTime,
	"string":  cell.AsCategory,
	"":        cell.AsCategory,
}

type file struct {
	*source.File
	layout   delimited.Layout // has plans once @data has come
	fields   []cell.Field
	defaults []string // what a sparse record means by leaving an attribute out
}

func recognize(f *source.File, head source.Head) (source.Lines, error) {
	for _, line := range source.EachLine(head.Lines) {
		if source.IsComment(line) {
			continue
		}
		if !start.Match(line[:min(len(line), 16)]) {
			break
		}
		f.Source.Format = "ARFF"
		return &file{File: f, layout: delimited.Layout{
			Dialect:   source.Dialect{Mark: cell.Point, Unwrap: delimited.ARFFQuotes.Unwrap},
			Separator: ',',
			Quotes:    delimited.ARFFQuotes,
			Comment:   '%',
		}}, nil
	}
	return nil, nil
}

func (a *file) Cut(text []byte, final bool) (int, source.Parser, error) {
	if a.layout.Plans != nil {
		return len(text), a.parse, nil
	}
	n := bytes.IndexByte(text, '\n') + 1
	if err := a.declare(strings.TrimSpace(string(text[:n]))); err != nil {
		return 0, nil, err
	}
	if final && n == len(text) && a.layout.Plans == nil {
		return 0, nil, source.Unreadable("there is no @data line; the file may be cut short")
	}
	return n, nil, nil
}

// declare takes in one line of the header.
func (a *file) declare(line string) error {
	keyword := strings.ToLower(line[:min(len(line), len("@relation"))])
	switch {
	case line == "" || line[0] == '%' || keyword == "@relation":
		return nil
	case strings.HasPrefix(keyword, "@data") && a.fields != nil:
		a.layout.Plans = a.Declare(a.Source, a.fields)
		return nil
	case len(a.fields) == source.MaxColumns:
		return source.ErrWide
	}
	match := attribute.FindStringSubmatch(line)
	if match == nil {
		return source.Unreadable("expected @attribute NAME TYPE, or @data after the attributes")
	}
	name, _ := delimited.ARFFQuotes.Unwrap(match[1])
	omitted, typeName := match[2], match[3] // the first nominal value is the one that is left out
	declared, known := types[strings.ToLower(typeName)]
	if !known {
		return source.Unreadable("attribute %q has the unsupported type %s; flatten or remove it", name, typeName)
	}
	if declared == cell.AsQuantity {
		omitted = "0"
	}
	a.fields = append(a.fields, cell.Field{Name: name, Declared: declared})
	a.defaults = append(a.defaults, omitted)
	return nil
}

// parse first writes any sparse record out in full.
func (a *file) parse(b *source.Builder, text []byte) error {
	if bytes.IndexByte(text, '{') < 0 {
		return a.layout.Parse(b, text)
	}
	var dense []byte
	for number, line := range source.EachLine(text) {
		if len(line) > 0 && line[0] == '{' {
			cells, err := a.expand(string(line))
			if err != nil {
				return b.ErrorAtLine(number, "", err)
			}
			line = []byte(strings.Join(cells, ","))
		}
		dense = append(append(dense, line...), '\n')
		if err := source.CheckSpread(len(dense), 2*len(text)); err != nil { // a cell takes two bytes or more
			return err
		}
	}
	return a.layout.Parse(b, slices.Grow(dense, kernel.Slack))
}

// expand returns all cells of a record of the form {index value, ...}.
func (a *file) expand(line string) ([]string, error) {
	cells := slices.Clone(a.defaults)
	for _, entry := range sparseEntry.FindAllStringSubmatch(line, -1) {
		index, err := strconv.Atoi(entry[1])
		if err != nil || index >= len(cells) {
			return nil, source.BadRecord("index %s is past the %d attributes; fix the line", entry[1], len(cells))
		}
		cells[index] = entry[2]
	}
	return cells, nil
}
