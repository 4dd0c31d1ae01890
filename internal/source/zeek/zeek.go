// Package zeek reads Zeek's tab-separated logs. Their directives may come again, with other fields, when logs are joined.
package zeek

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/delimited"
)

// Format is known by #separator or #fields.
var Format = source.Format{Recognize: recognize}

type file struct {
	*source.File
	separator    byte
	empty, unset string
	names, types []string
	spaced       bool          // IoT-23 separates its last fields by spaces
	parse        source.Parser // nil after a directive
}

func recognize(f *source.File, head source.Head) (source.Lines, error) {
	for _, line := range source.EachLine(head.Lines) {
		if bytes.HasPrefix(line, []byte("#separator")) || bytes.HasPrefix(line, []byte("#fields\t")) {
			f.Source.Format = "Zeek TSV"
			return &file{File: f, separator: '\t', empty: "(empty)", unset: "-"}, nil
		}
		if !source.IsComment(line) {
			break
		}
	}
	return nil, nil
}

var escape = regexp.MustCompile(`\\x[0-9a-fA-F]{2}`)

func unescape(text string) (string, source.Repair) {
	if !strings.Contains(text, `\x`) {
		return text, source.Intact
	}
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		b, _ := strconv.ParseUint(escaped[2:], 16, 8) // two hexadecimal digits
		return string([]byte{byte(b)})
	}), source.Intact
}

func (z *file) Cut(text []byte, _ bool) (int, source.Parser, error) {
	line := text[:bytes.IndexByte(text, '\n')+1]
	if line[0] == '#' || len(bytes.TrimSpace(line)) == 0 {
		return len(line), nil, z.obey(strings.TrimRight(string(line), "\r\n"))
	}
	if len(z.names) == 0 {
		return 0, nil, source.Unreadable("a record comes before #fields; restore the log's header")
	}
	if z.parse == nil {
		z.parse = z.parser()
	}
	if end := bytes.Index(text, []byte("\n#")); end >= 0 {
		return end + 1, z.parse, nil
	}
	return len(text), z.parse, nil
}

func (z *file) obey(directive string) error {
	directive = strings.TrimRight(directive, " ")
	if spelled, found := strings.CutPrefix(directive, "#separator "); found {
		separator, _ := unescape(spelled)
		if len(separator) != 1 || separator == "\n" {
			return source.Unreadable("the separator is not one byte; write the log with tabs")
		}
		z.separator = separator[0]
		return nil
	}
	name, value, _ := strings.Cut(directive, string(z.separator))
	values := strings.Split(value, string(z.separator))
	last := strings.Fields(values[len(values)-1])
	values = append(values[:len(values)-1], last...)
	switch name {
	case "#fields":
		if len(values) > source.MaxColumns {
			return source.ErrWide
		}
		z.names = values
		z.types = nil
		z.spaced = len(last) > 1
	case "#types":
		z.types = values
	case "#unset_field":
		z.unset = value
	case "#empty_field":
		z.empty = value
	default:
		return nil
	}
	z.parse = nil
	return nil
}

func declared(zeekType string) cell.Declared {
	switch zeekType {
	case "time":
		return cell.AsTime
	case "addr", "subnet":
		return cell.AsAddress
	case "count", "int", "double", "interval", "bool":
		return cell.AsQuantity
	}
	return cell.AsCategory
}

// parser returns the parser for the directives so far.
func (z *file) parser() source.Parser {
	fields := make([]cell.Field, len(z.names))
	for c, name := range z.names {
		fields[c].Name = name
		if c < len(z.types) {
			fields[c].Declared = declared(z.types[c])
		}
	}
	described := z.Source
	if described.Header != nil { // workers are reading it by now
		described = new(source.Source)
	}
	layout := &delimited.Layout{
		Dialect:   source.Dialect{Mark: cell.Point, Missing: []string{z.empty, z.unset}, Unwrap: unescape},
		Separator: z.separator,
		Plans:     z.Declare(described, fields),
	}
	if !z.spaced {
		return layout.Parse
	}
	return func(b *source.Builder, text []byte) error {
		separateLastFields(text, layout.Separator)
		return layout.Parse(b, text)
	}
}

// separateLastFields puts the separator where runs of spaces follow the last one of a line.
func separateLastFields(text []byte, separator byte) {
	for line := range bytes.Lines(text) {
		tail := line[bytes.LastIndexByte(line, separator)+1:]
		for i := 1; i+1 < len(tail); i++ {
			if tail[i] == ' ' && tail[i+1] == ' ' && tail[i-1] != ' ' && tail[i-1] != separator {
				tail[i] = separator
			}
		}
	}
}
