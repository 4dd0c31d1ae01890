package store_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
	"github.com/parquet-go/parquet-go"
)

// column is what the writers write. Its values are nil, or of the type that kind names.
type column struct {
	name   string
	kind   string // int64, uint64, float64 or string
	values []any
}

// spelled returns the rows as text, with the given word for no value, and strings as quote gives them.
func spelled(columns []column, missing string, quote func(string) string) [][]string {
	rows := make([][]string, len(columns[0].values))
	for _, c := range columns {
		for i, value := range c.values {
			text := missing
			switch value := value.(type) {
			case string:
				text = quote(value)
			case float64:
				text = strconv.FormatFloat(value, 'f', -1, 64)
			case int64, uint64:
				text = fmt.Sprint(value)
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

func joined(rows [][]string, separator string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, separator) + "\n")
	}
	return text.String()
}

func writeDelimited(t *testing.T, columns []column, separator rune) string {
	var text strings.Builder
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	w := csv.NewWriter(&text)
	w.Comma = separator
	Check(t, w.Write(names))
	Check(t, w.WriteAll(spelled(columns, "", strings.Clone)))
	return text.String()
}

func writeZeek(columns []column) string {
	zeekTypes := map[string]string{"int64": "int", "uint64": "count", "float64": "double", "string": "string"}
	header := [][]string{{`#separator \x09`}, {"#fields"}, {"#types"}}
	for _, c := range columns {
		header[1] = append(header[1], c.name)
		header[2] = append(header[2], zeekTypes[c.kind])
	}
	escapes := strings.NewReplacer(`\`, `\x5c`, "\t", `\x09`, "\n", `\x0a`)
	return joined(slices.Concat(header, spelled(columns, "-", escapes.Replace)), "\t")
}

func writeARFF(columns []column) string {
	arffTypes := map[string]string{"int64": "integer", "uint64": "integer", "float64": "real", "string": "string"}
	header := "@relation random\n"
	for _, c := range columns {
		header += fmt.Sprintln("@attribute", c.name, arffTypes[c.kind])
	}
	escapes := strings.NewReplacer(`\`, `\\`, "'", `\'`, "\t", `\t`, "\n", `\n`)
	quote := func(text string) string { return "'" + escapes.Replace(text) + "'" }
	return header + "@data\n" + joined(spelled(columns, "?", quote), ",")
}

// asRecords leaves out the keys of some missing values, and gives the others nil.
func asRecords(columns []column) []map[string]any {
	all := make([]map[string]any, len(columns[0].values))
	for i := range all {
		all[i] = map[string]any{}
		for _, c := range columns {
			if c.values[i] != nil || i%2 == 0 {
				all[i][c.name] = c.values[i]
			}
		}
	}
	return all
}

func writeJSONLines(t *testing.T, columns []column) string {
	var text strings.Builder
	for _, record := range asRecords(columns) {
		Check(t, json.NewEncoder(&text).Encode(record))
	}
	return text.String()
}

func writeParquet(t *testing.T, columns []column, dictionaries bool) string {
	nodes := map[string]parquet.Node{
		"int64": parquet.Int(64), "uint64": parquet.Uint(64), "float64": parquet.Leaf(parquet.DoubleType), "string": parquet.String(),
	}
	group := parquet.Group{}
	for _, c := range columns {
		node := nodes[c.kind]
		if dictionaries {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		group[c.name] = parquet.Optional(node)
	}
	schema := parquet.NewSchema("random", group)
	rows := make([]parquet.Row, len(columns[0].values))
	for place, field := range schema.Fields() {
		c := columns[slices.IndexFunc(columns, func(c column) bool { return c.name == field.Name() })]
		for i, value := range c.values {
			definition := 1
			if value == nil {
				definition = 0
			}
			rows[i] = append(rows[i], parquet.ValueOf(value).Level(0, definition, place))
		}
	}
	var out bytes.Buffer
	w := parquet.NewWriter(&out, schema, parquet.MaxRowsPerRowGroup(170), parquet.PageBufferSize(256))
	Must(w.WriteRows(rows))(t)
	Check(t, w.Close())
	return out.String()
}

// writeNumPy takes numbers, of which only floats may be missing.
func writeNumPy(t *testing.T, columns []column) string {
	var fields string
	for _, c := range columns {
		fields += fmt.Sprintf("('%s', '<%c8'), ", c.name, c.kind[0])
	}
	var data []byte
	for i := range columns[0].values {
		for _, c := range columns {
			value := c.values[i]
			if value == nil {
				value = math.NaN()
			}
			data = Must(binary.Append(data, binary.LittleEndian, value))(t)
		}
	}
	return sourcetest.NPY(t, fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%d,), }", fields, len(columns[0].values)), data)
}

// writeLIBSVM makes a column both the label and feature 3.
func writeLIBSVM(c column) string {
	return joined(spelled([]column{c, c}, "?", nil), " 3:")
}
