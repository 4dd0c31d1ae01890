package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// arff is Weka's format: declared attributes, then comma-separated or sparse records.
type arff struct {
	planner
	delimited
	source   *Source
	fields   []Field
	defaults []string // what a sparse record means by leaving an attribute out
	inData   bool
}

func (o *opener) newARFF(source *Source) *arff {
	source.Format = "ARFF"
	return &arff{planner: o.planner, source: source, delimited: delimited{
		separator: ',', quotes: arffQuotes, comment: '%', spelling: spelling{mark: Point, unwrap: arffQuotes.unwrap},
	}}
}

const arffWord = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}]+`

var (
	arffAttribute = regexp.MustCompile(`(?i)^@attribute\s+(` + arffWord + `)\s*(?:\{\s*(` + arffWord + `)?|([a-z]+))`)
	arffEntry     = regexp.MustCompile(`(\d+)\s+(` + arffWord + `)`)
	arffKinds     = map[string]Kind{"numeric": Quantity, "real": Quantity, "integer": Quantity, "date": Time, "string": Category, "": Category}
)

func (a *arff) cut(text []byte, final bool) (int, chunkParser, error) {
	if a.inData {
		return len(text), a.parseRecords, nil
	}
	n := bytes.IndexByte(text, '\n') + 1
	if err := a.declaration(strings.TrimSpace(string(text[:n]))); err != nil {
		return 0, nil, &headerError{err}
	}
	if final && n == len(text) && !a.inData {
		return 0, nil, errors.New("there is no @data line; the file may be cut short")
	}
	return n, nil, nil
}

func (a *arff) declaration(line string) error {
	lower := strings.ToLower(line[:min(len(line), len("@relation"))])
	switch {
	case line == "" || line[0] == '%' || lower == "@relation":
		return nil
	case strings.HasPrefix(lower, "@data") && a.fields != nil:
		a.inData, a.delimited.plans = true, a.declare(a.source, a.fields)
		return nil
	case len(a.fields) == MaxColumns:
		return errWide
	}
	match := arffAttribute.FindStringSubmatch(line)
	if match == nil {
		return errors.New("expected @attribute NAME TYPE, or @data after the attributes")
	}
	name, _ := arffQuotes.unwrap(match[1])
	kind, known := arffKinds[strings.ToLower(match[3])]
	if !known {
		return fmt.Errorf("attribute %q has the unsupported type %s; flatten or remove it", name, match[3])
	}
	if kind == Quantity {
		match[2] = "0"
	}
	a.fields, a.defaults = append(a.fields, Field{name, kind}), append(a.defaults, match[2])
	return nil
}

// parseRecords first writes any sparse record, {index value, ...}, out in full.
func (a *arff) parseRecords(b *builder, text []byte) error {
	if bytes.IndexByte(text, '{') < 0 {
		return a.parse(b, text)
	}
	var dense []byte
	for number, line := range lines(text) {
		if len(line) > 0 && line[0] == '{' {
			cells := slices.Clone(a.defaults)
			for _, entry := range arffEntry.FindAllStringSubmatch(string(line), -1) {
				index, err := strconv.Atoi(entry[1])
				if err != nil || index >= len(cells) {
					return &Error{a.source.Name, b.block.FirstLine + number, fmt.Errorf("index %s is past the %d attributes; fix the line", entry[1], len(cells))}
				}
				cells[index] = entry[2]
			}
			line = []byte(strings.Join(cells, ","))
		}
		if dense = append(append(dense, line...), '\n'); len(dense) > freeCells+2*maxCellsPerByte*len(text) {
			return errSpread
		}
	}
	return a.parse(b, slices.Grow(dense, slack))
}
