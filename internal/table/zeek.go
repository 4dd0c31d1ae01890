package table

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// zeek is Zeek's tab-separated log. Its directives may come again, with other fields, when logs are joined.
type zeek struct {
	planner
	source       *Source
	separator    byte
	empty, unset string
	names, types []string
	spaced       bool        // IoT-23 separates its last fields by spaces
	parse        chunkParser // nil after a directive
}

func (o *opener) newZeek(source *Source) *zeek {
	source.Format = "Zeek TSV"
	return &zeek{planner: o.planner, source: source, separator: '\t', empty: "(empty)", unset: "-"}
}

var zeekEscape = regexp.MustCompile(`\\x[0-9a-fA-F]{2}`)

func unescapeZeek(text string) (string, Repair) {
	if !strings.Contains(text, `\x`) {
		return text, intact
	}
	return zeekEscape.ReplaceAllStringFunc(text, func(escape string) string {
		b, _ := strconv.ParseUint(escape[2:], 16, 8)
		return string([]byte{byte(b)})
	}), intact
}

func (z *zeek) cut(text []byte, _ bool) (int, chunkParser, error) {
	if line := text[:bytes.IndexByte(text, '\n')+1]; line[0] == '#' || len(bytes.TrimSpace(line)) == 0 {
		return len(line), nil, z.obey(strings.TrimRight(string(line), "\r\n"))
	}
	if z.names == nil {
		return 0, nil, &headerError{errors.New("a record comes before #fields; restore the log's header")}
	}
	if z.parse == nil {
		z.parse = z.layout()
	}
	if end := bytes.Index(text, []byte("\n#")); end >= 0 {
		return end + 1, z.parse, nil
	}
	return len(text), z.parse, nil
}

func (z *zeek) obey(directive string) error {
	if spelled, found := strings.CutPrefix(directive, "#separator "); found {
		if separator, _ := unescapeZeek(spelled); len(separator) == 1 && separator != "\n" {
			z.separator = separator[0]
			return nil
		}
		return &headerError{errors.New("the separator is not one byte; write the log with tabs")}
	}
	name, value, _ := strings.Cut(directive, string(z.separator))
	values := strings.Split(value, string(z.separator))
	last := strings.Fields(values[len(values)-1])
	values = append(values[:len(values)-1], last...)
	switch name {
	case "#fields":
		if len(values) > MaxColumns {
			return errWide
		}
		z.names, z.types, z.spaced = values, nil, len(last) > 1
	case "#types":
		z.types = values
	case "#unset_field":
		z.unset = value
	case "#empty_field":
		z.empty = value
	default:
		return nil
	}
	if z.parse = nil; len(z.names) == 0 {
		z.names = nil
	}
	return nil
}

var zeekKinds = map[string]Kind{
	"time": Time, "addr": Address, "subnet": Address,
	"count": Quantity, "int": Quantity, "double": Quantity, "interval": Quantity, "bool": Quantity,
}

func (z *zeek) layout() chunkParser {
	fields := make([]Field, len(z.names))
	for i, name := range z.names {
		kind, known := zeekKinds[cellAt(z.types, i)]
		if !known && i < len(z.types) {
			kind = Category
		}
		fields[i] = Field{name, kind}
	}
	d := &delimited{separator: z.separator, spelling: spelling{mark: Point, missing: []string{z.empty, z.unset}, unwrap: unescapeZeek}}
	if z.source.Header == nil {
		d.plans = z.declare(z.source, fields)
	} else { // workers are reading the source by now
		d.plans = z.declare(new(Source), fields)
	}
	if !z.spaced {
		return d.parse
	}
	return func(b *builder, text []byte) error {
		for line := range bytes.Lines(text) {
			tail := line[bytes.LastIndexByte(line, d.separator)+1:]
			for i := 1; i+1 < len(tail); i++ {
				if tail[i] == ' ' && tail[i+1] == ' ' && tail[i-1] != ' ' && tail[i-1] != d.separator {
					tail[i] = d.separator
				}
			}
		}
		return d.parse(b, text)
	}
}
