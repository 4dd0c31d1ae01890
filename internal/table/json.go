package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/valyala/fastjson"
)

// jsonLines is one JSON object a line, as Zeek and Suricata write them. Nested keys are joined by dots.
type jsonLines struct{ planner }

func (o *opener) newJSON(source *Source, l *lineBuffer) jsonLines {
	source.Format, source.Keyed = "JSON Lines", true
	first, _, complete := bytes.Cut(bytes.TrimLeft(l.text, " \t\r\n"), []byte{'\n'})
	if first = bytes.TrimSpace(first); first[0] == '[' || complete && len(first) == 1 {
		source.Format = "JSON"
		*l = lineBuffer{r: &jsonDocument{decoder: json.NewDecoder(io.MultiReader(bytes.NewReader(l.text), l.r)), inArray: first[0] == '['}, line: 1}
	}
	return jsonLines{o.planner}
}

// jsonDocument rewrites an array of objects, or indented objects, as one object a line.
type jsonDocument struct {
	decoder *json.Decoder
	inArray bool
	pending bytes.Buffer
}

func (d *jsonDocument) Read(p []byte) (int, error) {
	if d.pending.Len() > 0 {
		return d.pending.Read(p)
	}
	for d.inArray && (d.decoder.InputOffset() == 0 || !d.decoder.More()) {
		if _, err := d.decoder.Token(); err != nil { // a bracket
			return 0, err
		}
	}
	var record json.RawMessage
	if err := d.decoder.Decode(&record); err != nil {
		return 0, err
	}
	if err := json.Compact(&d.pending, record); err != nil {
		return 0, err
	}
	d.pending.WriteByte('\n')
	return d.pending.Read(p)
}

func (j jsonLines) cut(text []byte, _ bool) (int, chunkParser, error) { return len(text), j.parse, nil }

// jsonKey is a node in the tree of the keys of one chunk.
type jsonKey struct {
	name, path string
	children   map[string]*jsonKey
	first      *jsonKey // the child that came first last time,
	next       *jsonKey // and the key that followed this one: records mostly repeat their order
	sink       *sink
	field      int32
	planned    bool
}

type jsonCell struct {
	row, field int32
	cell       Cell
}

// jsonChunk flattens the records of one chunk.
type jsonChunk struct {
	planner
	b       *builder
	fields  map[string]int32
	row     int
	scratch []byte
}

var errDeep = fmt.Errorf("JSON is nested %w of %d levels; flatten it", ErrLimit, MaxDepth)

func (j jsonLines) parse(b *builder, text []byte) error {
	c, root := jsonChunk{planner: j.planner, b: b, fields: map[string]int32{}}, new(jsonKey)
	b.jsonCells = b.jsonCells[:0]
	for number, line := range lines(text) {
		if len(line) == 0 {
			b.block.Repairs[EmptyLine]++
			continue
		}
		if tooDeep(line) {
			return &Error{b.block.Source.Name, b.block.FirstLine + number, errDeep}
		}
		record, err := b.json.ParseBytes(line)
		if err != nil || record.Type() != fastjson.TypeObject {
			b.badLine(c.row, number, errors.New("the line is not one whole JSON object"))
			continue
		}
		if c.object(root, record.GetObject()); len(b.block.Fields) > MaxColumns {
			return errWide
		}
		b.block.Lines = append(b.block.Lines, int32(number))
		c.row++
	}
	width := len(b.block.Fields)
	if c.row*width > freeCells+maxCellsPerByte*len(text) {
		return errSpread
	}
	cells := b.allocate(c.row)
	for i := range cells {
		cells[i] = Missing
	}
	for _, e := range b.jsonCells {
		cells[int(e.row)*width+int(e.field)] = e.cell
	}
	return nil
}

func tooDeep(line []byte) bool {
	if bytes.Count(line, []byte{'{'})+bytes.Count(line, []byte{'['}) <= MaxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(line) && depth <= MaxDepth; i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}

func (parent *jsonKey) child(name []byte) *jsonKey {
	key := parent.children[string(name)]
	if key == nil {
		const longestPrefix = 1 << 10 // else many keys under one long key would each repeat it
		key = &jsonKey{name: string(name), path: Clean(string(name))}
		if parent.path != "" {
			key.path = parent.path[:min(len(parent.path), longestPrefix)] + "." + key.path
		}
		if parent.children == nil {
			parent.children = map[string]*jsonKey{}
		}
		parent.children[key.name] = key
	}
	return key
}

func (c *jsonChunk) object(parent *jsonKey, object *fastjson.Object) {
	expected := &parent.first
	object.Visit(func(name []byte, value *fastjson.Value) {
		if len(c.b.block.Fields) > MaxColumns {
			return
		}
		if *expected == nil || (*expected).name != string(name) {
			*expected = parent.child(name)
		}
		key := *expected
		if expected = &key.next; value.Type() == fastjson.TypeObject {
			c.object(key, value.GetObject())
			return
		}
		if !key.planned {
			c.addField(key)
		}
		if key.sink != nil {
			c.scratch = slices.Grow(appendJSON(c.scratch[:0], value), slack)
			c.b.jsonCells = append(c.b.jsonCells, jsonCell{int32(c.row), key.field, key.sink.parseAt(c.row, c.scratch, 0, len(c.scratch))})
		}
	})
}

func (c *jsonChunk) addField(key *jsonKey) {
	key.planned = true
	field, known := c.fields[Key(key.path)]
	if !known {
		p := c.plan(Field{Name: Clean(key.path)})
		if p.skip {
			return
		}
		field = int32(len(c.b.block.Fields))
		c.fields[Key(key.path)] = field
		c.b.addField(p, spelling{mark: Point})
	}
	key.field, key.sink = field, c.b.sinks[field]
}

// appendJSON spells a value as Zeek's TSV would: a list has commas between its items.
func appendJSON(text []byte, value *fastjson.Value) []byte {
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
			text = appendJSON(text, item)
		}
		return text
	default:
		return value.MarshalTo(text)
	}
}
