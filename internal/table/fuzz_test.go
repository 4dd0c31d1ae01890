package table

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/rarebit/internal/kernel"
)

// FuzzScanner cuts the text in two at any byte, as reading does, and compares the cells with encoding/csv's.
func FuzzScanner(f *testing.F) {
	f.Add("a,b\n\"x,\ny\",\"\"\"\"\n\n1,\"\"\n", uint16(8))
	f.Add(strings.Repeat("\"long, quoted\ncell\",2\r\n", 9), uint16(60))
	f.Fuzz(func(t *testing.T, text string, cut uint16) {
		text += "\n"
		reader := stdcsv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		want, err := reader.ReadAll()
		d, all := delimited{separator: ',', quotes: doubleQuotes}, []byte(text)
		first := d.quotes.wholeRecords(all[:strings.LastIndexByte(text[:int(cut)%len(text)], '\n')+1], ',', false)
		var got [][]string
		for _, chunk := range [][]byte{all[:first], all[first:]} {
			records, _ := d.split(chunk, math.MaxInt)
			got = append(got, records...)
		}
		// rarebit trims cells and keeps carriage returns; encoding/csv skips empty lines.
		tidy := func(records [][]string) [][]string {
			for _, record := range records {
				for c := range record {
					record[c] = strings.TrimSpace(strings.ReplaceAll(record[c], "\r", ""))
				}
			}
			return slices.DeleteFunc(records, func(r []string) bool { return len(r) == 1 && r[0] == "" })
		}
		if err == nil && !slices.EqualFunc(tidy(got), tidy(want), slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"0", "-1.5", "87.65386471799175", "16777217.0000000000001", "1e-46", "0.0012309551239013672", "1_0", "+.5", "1e999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := ParseValue(text); err == nil && !strings.ContainsAny(text, "xX_") && len(text) <= 400 && (!ok || Number(got) != Number(want)) {
			t.Errorf("ParseValue gave %v, %t; want %v", got, ok, want)
		}
		before, ends := make([]int32, 1+kernel.Lanes), slices.Repeat([]int32{int32(1 + len(text))}, 1+kernel.Lanes)
		for _, got := range new(builder).decimals(slices.Grow([]byte(","+text), slack), before, ends, Point) {
			if got != kernel.NotDecimal && (err != nil || Cell(got) != Number(want)) {
				t.Errorf("Decimals gave %v; want %v, %v", Cell(got).Float(), want, err)
			}
		}
	})
}

// FuzzJSON requires that every object that encoding/json takes is a record, with the same numbers.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a": 1.5, "b": {"c": [1, "x\"]"], "d": {}}, "e\u0021": "\n", "f": null}`)
	f.Fuzz(func(t *testing.T, line string) {
		table, err := read(t, "{}\n"+line, Options{Threads: 1})
		var want map[string]any
		if json.Unmarshal([]byte(line), &want) != nil || want == nil || strings.ContainsAny(line, "\n\r") || strings.Count(line, "[")+strings.Count(line, "{") > MaxDepth {
			return
		}
		if err != nil || table.Rows != 2 {
			t.Fatalf("not read: %v", err)
		}
		if x, ok := want["a"].(float64); ok && strings.Count(strings.ToLower(line), "a") == 1 && !strings.Contains(line, `\`) && table.Row(1)[table.Find("a")] != Number(x) {
			t.Errorf("a is not %v", x)
		}
	})
}

// FuzzFormats requires that no input makes a reader or the clock panic, or gives a code without a text.
func FuzzFormats(f *testing.F) {
	for _, seed := range []string{
		"title\nts;a\n03/07/2017 1:05 PM;\"1,5\"\n1499954700.5;x\n", "#separator \\x09\n#fields\ta\tb   c\n#types\ttime\tstring   bool\n1\tx   T\n",
		"@relation r\n@attribute a {x,'y z'}\n@attribute b date\n@data\n'y z',2017-01-01\n{1 ?}\n", "1 3:1 0:2.5\n-1\n", "[{\"ts\":1,\"a\":{\"b\":[2]}}]",
		npy("{'descr': '<i4', 'fortran_order': True, 'shape': (1, 2), }", []int32{1, 2}),
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, mode uint8) {
		o := Options{Threads: 1, SkipBad: true, Wide: mode&1 > 0, Live: mode&2 > 0}
		if mode&4 > 0 {
			o.Verbatim, o.Time, o.Where = []string{"a"}, "ts", []Condition{{"a", []string{"x"}, true}}
		}
		table, err := read(t, text, o)
		if err != nil {
			return
		}
		if spelled := spell(table); spelled != Clean(spelled) {
			t.Errorf("%q is not UTF-8", spelled)
		}
		for c := range min(len(table.Columns), 4) {
			if clock, err := table.Clock(c, 0); err == nil && len(clock.Times) != table.Rows {
				t.Errorf("%d times for %d records", len(clock.Times), table.Rows)
			}
		}
	})
}
