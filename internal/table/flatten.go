package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/valyala/fastjson"
)

// flattener finds the values of a JSON record. Logs repeat their keys in one order, so it expects the key
// that came next last time and checks it with one comparison, several times faster than building a tree.
// It leaves lists and strings with escapes to fastjson.
type flattener struct {
	planner
	b       *builder
	fields  map[string]int32
	text    []byte // the chunk
	decoded []byte
}

// jsonKey is a node in the tree of the keys of one chunk.
type jsonKey struct {
	quoted, path string
	children     map[string]*jsonKey
	first, next  *jsonKey // the child that came first last time, and the key that followed this one
	field        int32    // −1 if the column is skipped
	planned      bool
}

var (
	errNotJSON = errors.New("the line is not one whole JSON object")
	errDeep    = fmt.Errorf("JSON is nested %w of %d levels; flatten it", ErrLimit, MaxDepth)
)

// record notes the place and field of each value in a trimmed line of the chunk.
func (f *flattener) record(root *jsonKey, line []byte) error {
	if line[0] != '{' || line[len(line)-1] != '}' { // the closing brace also stops every scan below
		return errNotJSON
	}
	end, err := f.object(root, line, 0, 1)
	if err == nil && end != len(line) {
		return errNotJSON
	}
	return err
}

func skipSpace(line []byte, at int) int {
	for at < len(line)-1 && line[at] <= ' ' {
		at++
	}
	return at
}

// stringEnd returns the position after the string that starts at line[at], or −1.
func stringEnd(line []byte, at int) (end int, hasEscapes bool) {
	for at++; at < len(line); at++ {
		if line[at] == '"' {
			return at + 1, hasEscapes
		}
		if line[at] == '\\' {
			at, hasEscapes = at+1, true
		}
	}
	return -1, false
}

// object reads the object that starts at line[at], and returns the position after it.
func (f *flattener) object(parent *jsonKey, line []byte, at, depth int) (int, error) {
	if depth > MaxDepth {
		return 0, errDeep
	}
	if at = skipSpace(line, at+1); line[at] == '}' {
		return at + 1, nil
	}
	for expected := &parent.first; ; at = skipSpace(line, at+1) {
		key, err := *expected, error(nil)
		if key == nil || !strings.HasPrefix(View(line[at:]), key.quoted) {
			if key, err = f.child(parent, line, at); err != nil {
				return 0, err
			}
			*expected = key
		}
		if at, expected = skipSpace(line, at+len(key.quoted)), &key.next; line[at] != ':' {
			return 0, errNotJSON
		}
		if at = skipSpace(line, at+1); line[at] == '{' {
			at, err = f.object(key, line, at, depth+1)
		} else {
			at, err = f.value(key, line, at, depth)
		}
		switch at = skipSpace(line, at); {
		case err != nil:
			return 0, err
		case at < len(line) && line[at] == '}':
			return at + 1, nil
		case at == len(line) || line[at] != ',':
			return 0, errNotJSON
		}
	}
}

func (f *flattener) child(parent *jsonKey, line []byte, at int) (*jsonKey, error) {
	end, _ := stringEnd(line, at)
	if line[at] != '"' || end < 0 {
		return nil, errNotJSON
	}
	if key := parent.children[string(line[at:end])]; key != nil {
		return key, nil
	}
	name, err := f.b.json.ParseBytes(line[at:end])
	if err != nil {
		return nil, errNotJSON
	}
	key := &jsonKey{quoted: string(line[at:end]), path: Clean(string(name.GetStringBytes()))}
	if parent.quoted != "" {
		const longestPrefix = 1 << 10 // else many keys under one long key would each repeat it
		key.path = Clean(parent.path[:min(len(parent.path), longestPrefix)]) + "." + key.path
	}
	if parent.children == nil {
		parent.children = map[string]*jsonKey{}
	}
	if parent.children[key.quoted] = key; len(parent.children) > MaxColumns {
		return nil, errWide
	}
	return key, nil
}

// value reads anything but an object, and returns the position after it.
func (f *flattener) value(key *jsonKey, line []byte, at, depth int) (end int, err error) {
	start, stop, isCoded := at, 0, false
	switch line[at] {
	case '"':
		end, isCoded = stringEnd(line, at)
		start, stop = at+1, end-1
	case '[':
		if end, isCoded = listEnd(line, at, depth), true; end == 0 {
			return 0, errDeep
		}
	default: // a number, true, false or null; the sink reads them all
		for end = at; line[end] != ',' && line[end] != '}' && line[end] > ' '; {
			end++
		}
		stop = end
	}
	if end <= at {
		return 0, errNotJSON
	}
	if !key.planned {
		if f.addField(key); len(f.b.block.Fields) > MaxColumns {
			return 0, errWide
		}
	}
	if key.field < 0 {
		return end, nil
	}
	if isCoded { // decoding does not lengthen a value, so it is done in place
		value, err := f.b.json.ParseBytes(line[at:end])
		if err != nil {
			return 0, errNotJSON
		}
		f.decoded = AppendJSON(f.decoded[:0], value)
		start, stop = at, at+copy(line[at:end], f.decoded)
	}
	b, offset := f.b, cap(f.text)-cap(line)
	b.before, b.ends, b.owners = append(b.before, int32(offset+start-1)), append(b.ends, int32(offset+stop)), append(b.owners, key.field)
	return end, nil
}

// listEnd returns the position after the list that starts at line[at]: −1 if it is not closed, and 0 if it is too deep.
func listEnd(line []byte, at, depth int) int {
	for open := 0; at >= 0 && at < len(line); {
		switch line[at] {
		case '"':
			at, _ = stringEnd(line, at)
			continue
		case '[', '{':
			if open++; depth+open > MaxDepth {
				return 0
			}
		case ']', '}':
			if open--; open == 0 {
				return at + 1
			}
		}
		at++
	}
	return -1
}

func (f *flattener) addField(key *jsonKey) {
	field, known := f.fields[Key(key.path)]
	if p := f.plan(Field{Name: key.path}); p.skip {
		field = -1
	} else if !known {
		field = int32(len(f.b.block.Fields))
		f.fields[Key(key.path)] = field
		f.b.addField(p, spelling{mark: Point})
	}
	key.field, key.planned = field, true
}

// AppendJSON spells a value as Zeek's TSV would: a list has commas between its items.
func AppendJSON(text []byte, value *fastjson.Value) []byte {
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
			text = AppendJSON(text, item)
		}
		return text
	default:
		return value.MarshalTo(text)
	}
}
