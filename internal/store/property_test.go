package store_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/records"
	"example.com/rarebit/internal/source/sourcetest"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
	_ "example.com/rarebit/parquet"
)

// oddSpellings are strings that spell numbers, with what they are in a column of text.
var oddSpellings = map[string]cell.Value{
	"007":                  cell.Spelled(cell.Numeral, "007"),
	"02":                   cell.Spelled(cell.Numeral, "02"),
	"0x1F":                 cell.Spelled(cell.Numeral, "0x1F"),
	"1e5":                  cell.Spelled(cell.Numeral, "1e5"),
	"1.10":                 cell.Spelled(cell.Numeral, "1.10"),
	"18446744073709551617": cell.Spelled(cell.Numeral, "18446744073709551617"),
	"1.1":                  cell.Float(1.1).Rounded(),
	"7":                    cell.Int(7),
	"80.0":                 cell.Int(80),
	"16777217":             cell.Int(1<<24 + 1),
}

// numberColumns is how many of the first columns of a random table are numbers.
const numberColumns = 5

func randomTable(random *rand.Rand, rows int) []column {
	near := func(exponents ...int) int64 {
		n := int64(1)<<exponents[random.IntN(len(exponents))] + random.Int64N(5) - 2
		return n * []int64{1, 1, -1}[random.IntN(3)]
	}
	spellings := slices.Sorted(maps.Keys(oddSpellings))
	odd := func() any { return spellings[random.IntN(len(spellings))] }
	text := func() any {
		pieces := []string{`"`, `'`, ",", ";", "\t", "\n", " ", `\`, `\x41`, "é", "日本", "😀", "#", "%", "{", "1"}
		text := "x"
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text + []string{"z", `"`}[random.IntN(2)]
	}
	var columns []column
	add := func(name, kind string, missingShare float64, draw func() any) {
		values := make([]any, rows)
		for i := range values {
			if random.Float64() >= missingShare {
				values[i] = draw()
			}
		}
		columns = append(columns, column{name: name, kind: kind, values: values})
	}
	add("signed", "int64", 0, func() any { return int64(random.Uint64()) >> max(0, random.IntN(80)-16) })
	add("unsigned", "uint64", 0, func() any { return random.Uint64() >> max(0, random.IntN(80)-16) })
	add("edge", "int64", 0, func() any { return near(24, 29, 53) })
	add("whole", "float64", 0.1, func() any { return float64(near(3, 24, 29, 52)) })
	add("measure", "float64", 0.1, func() any { return random.NormFloat64() * math.Pow10(random.IntN(18)-8) })
	add("odd", "string", 0.1, odd)
	add("version", "string", 0.1, odd)
	add("text", "string", 0.1, text)
	add("unique", "string", 0, func() any { return fmt.Sprintf("u%x", random.Uint64()) })
	add("Status", "int64", 0.3, func() any { return near(1, 29) })
	add("status", "string", 0.3, text)
	add("rare", "string", 0.98, text)
	columns[0].values[0], columns[0].values[1] = int64(math.MinInt64), int64(math.MaxInt64)
	columns[1].values[0] = uint64(math.MaxUint64)
	return columns
}

// exact returns what a written value must be read as, without parsing anything.
func exact(value any, isKnownText bool) cell.Value {
	switch value := value.(type) {
	case int64:
		return cell.Int(value)
	case uint64:
		return cell.Uint(value)
	case float64:
		if math.Abs(value) >= 1<<24 {
			return cell.Float(value)
		}
		return cell.Float(value).Rounded()
	case string:
		if value == "1.10" && !isKnownText {
			value = "1.1"
		}
		if v, isOdd := oddSpellings[value]; isOdd {
			return v
		}
		return cell.Spelled(cell.Text, value)
	}
	return cell.Value{}
}

// written is some columns in one format.
type written struct {
	input   source.Input
	columns []column
	untyped bool // the format does not tell strings from numbers
}

func writeAll(t *testing.T, columns []column) map[string]written {
	file := func(content string) source.Input { return source.Input{Name: Write(t, "log", content)} }
	numbers := columns[:numberColumns]
	all := map[string]written{
		"CSV":                  {input: file(writeDelimited(t, columns, ',')), columns: columns, untyped: true},
		"TSV":                  {input: file(writeDelimited(t, columns, '\t')), columns: columns, untyped: true},
		"Zeek TSV":             {input: file(writeZeek(columns)), columns: columns},
		"ARFF":                 {input: file(writeARFF(columns)), columns: columns},
		"JSON Lines":           {input: file(writeJSONLines(t, columns)), columns: columns},
		"JSON array":           {input: file(string(Must(json.MarshalIndent(asRecords(columns), "", " "))(t))), columns: columns},
		"Parquet":              {input: file(writeParquet(t, columns, false)), columns: columns},
		"Parquet dictionaries": {input: file(writeParquet(t, columns, true)), columns: columns},
		"Go records":           {input: records.Input(asRecords(columns)), columns: columns},
		"NumPy":                {input: file(writeNumPy(t, numbers)), columns: numbers},
	}
	for _, c := range numbers {
		label := column{name: "label", values: c.values}
		all["LIBSVM of "+c.name] = written{input: file(writeLIBSVM(c)), columns: []column{label}}
	}
	return all
}

func (w *written) check(t *testing.T, table *store.Table) {
	t.Helper()
	if table.Rows != len(w.columns[0].values) || len(table.Fields) != len(w.columns) {
		t.Fatalf("there are %d records of %v", table.Rows, table.Fields)
	}
	for _, c := range w.columns {
		place := table.Find(c.name)
		for i, value := range c.values {
			got, want := table.Value(int32(i), place), exact(value, !w.untyped || c.name == "version")
			if got != want {
				t.Fatalf("record %d has %q in column %s, want %q", i, sourcetest.Spell(got), c.name, sourcetest.Spell(want))
			}
			b, row := table.Record(int32(i))
			if b.Source.Sparse {
				Equal(t, "the features", fmt.Sprint(b.Indexed(row)), fmt.Sprint([]int{3}, []float32{float32(want.Float())}))
			}
		}
	}
}

func TestEveryFormatGivesBackTheSameExactValues(t *testing.T) {
	columns := randomTable(rand.New(rand.NewPCG(1, 1)), 400)
	for format, w := range writeAll(t, columns) {
		for _, o := range []source.Options{
			{Threads: 1}, {Threads: 4, ChunkSize: 1}, {Threads: 1, ChunkSize: 700}, {Threads: 3, ChunkSize: 5000},
		} {
			name := fmt.Sprintf("%s, chunks of %d on %d threads", format, o.ChunkSize, o.Threads)
			eachHome(t, name, func(t *testing.T, home store.Options) {
				home.Options = o
				w.check(t, Must(load(t, home, w.input))(t))
			})
		}
	}
}
