package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/formats"
	"example.com/rarebit/internal/source/sourcetest"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
)

func newSpace(t *testing.T, limit int) *spill.Space {
	space := spill.New(limit)
	t.Cleanup(space.Close)
	return space
}

// eachHome runs a test with the options of a table in memory, and of one on the disk.
func eachHome(t *testing.T, name string, test func(*testing.T, store.Options)) {
	t.Helper()
	t.Run(name+" in memory", func(t *testing.T) { test(t, store.Options{}) })
	t.Run(name+" on the disk", func(t *testing.T) {
		space := newSpace(t, 1<<20)
		space.Spill()
		test(t, store.Options{Space: space})
	})
}

func load(t *testing.T, o store.Options, inputs ...source.Input) (*store.Table, error) {
	o.Formats = formats.All
	return store.Load(t.Context(), inputs, &o)
}

// loadTexts names the texts log1, log2 and so on.
func loadTexts(t *testing.T, o store.Options, texts ...string) (*store.Table, error) {
	var inputs []source.Input
	for k, text := range texts {
		inputs = append(inputs, source.Input{Name: fmt.Sprint("log", k+1), Reader: strings.NewReader(text)})
	}
	return load(t, o, inputs...)
}

func spell(table *store.Table) string {
	var log sourcetest.Log
	for _, b := range table.Batches() {
		log.Add(b)
	}
	return log.String()
}

func TestColumnsAreMatchedByName(t *testing.T) {
	for want, texts := range map[string][]string{
		"Dst Port b c|1 'x' _|2 'y' 7":      {"Dst Port,b\n1,x\n", "c,B,dst_port\n7,y,2\n"},
		"a b|1 'x'|4294967297 'y'":          {"#fields\ta\tb\n1\tx\n#fields\tb\ta\ny\t4294967297\n"},
		"n|'x'|'y'|_|4294967297":            {"{\"n\":\"x\"}\n{\"N\":\"y\"}\n{}\n{\"N\":4294967297}"},
		"Status status|1 _|_ 2|3 4":         {"{\"Status\":1}\n{\"status\":2}\n{\"Status\":3,\"status\":4}"},
		"Status status|1 2|_ 3|4 _":         {"Status,status\n1,2\n", "status\n3\n", `{"Status":4}`},
		"label x|1 _ 2:0.5|0 7|'dos' _ 9:1": {"1 2:0.5\n", "x,label\n7,0\n", "dos 9:1\n"},
	} {
		eachHome(t, want, func(t *testing.T, o store.Options) {
			for _, size := range []int{0, 1} {
				o.ChunkSize = size
				Equal(t, "the table", spell(Must(loadTexts(t, o, texts...))(t)), want)
			}
		})
	}
}

func TestATableKnowsWhereItsRecordsCameFrom(t *testing.T) {
	eachHome(t, "three logs", func(t *testing.T, o store.Options) {
		o.SkipBad = true
		o.Skip = func(field cell.Field) bool { return field.Name == "uid" }
		table := Must(loadTexts(t, o, "a,uid\n1,x\nbad\n\n2,y\n", `{"Dst Port":3}`, "0 7:1\n"))(t)
		Equal(t, "skipped lines", table.Repairs[source.SkippedLine], 1)
		Equal(t, "unread", fmt.Sprint(cell.Names(table.Unread)), "[uid]")
		Equal(t, "the sparse width", table.SparseWidth, 8)
		Equal(t, "the rows of the second", fmt.Sprint(table.RowsOf(1, 2)), "2 3")
		Equal(t, "the place", table.Place(), "log1 and 2 more files")
		Equal(t, "what they lack", [3]bool{table.Files[0].Lacks(0), table.Files[0].Lacks(1), table.Files[1].Lacks(0)}, [3]bool{1: true})
		Equal(t, "columns", [4]int{table.Find("dst_port"), table.Find("3"), table.Find("4"), table.Find("uid")}, [4]int{1, 2, -1, -1})
		Fails(t, table.ErrorAt(1, 0, errors.New("odd")), `log1:5: column "a": odd`)
		_, err := table.Named("Label", "port")
		Fails(t, err, `there is no column "port" for Options.Label; choose from Dst Port`)
	})
}

func TestFaultsNameTheirPlaceAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "log2: there are no records",
		"a,b\n":                       "log2: there are no records",
		"a,b\n\"x\ny\",1\n\n2\n3,4\n": "log2:5: 1 cells where the header has 2; fix the line or pass Options.SkipBadLines",
		"1 2:1\n1 3:1 2:1 3:5\n":      "log2:2: index 3 occurs twice",
	} {
		_, err := loadTexts(t, store.Options{}, "a,b\n1,2\n", text)
		Fails(t, err, want)
	}
	_, err := loadTexts(t, store.Options{}, "a\tb\n"+strings.Repeat("1\t2\n", 300)+"1,5\t1,234,567\n")
	Fails(t, err, "log1: its commas look like decimal marks in some numbers and thousands separators in others")
	var o store.Options
	o.Where = []source.Condition{{Column: "a", Values: []string{"5"}}}
	_, err = loadTexts(t, o, "a,b\n1,2\n")
	Fails(t, err, "log1: no record meets [a=5]")
}

func TestKeysThatVaryAcrossBatchesAreRefused(t *testing.T) {
	var keys strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&keys, "{\"k%d\":1}\n", i)
	}
	_, err := loadTexts(t, store.Options{Options: source.Options{ChunkSize: 1000}}, keys.String())
	Fails(t, err, "share too few columns")
	Equal(t, "it is a limit", errors.Is(err, fault.ErrLimit), true)
}

// The texts are more than 2^17, and the table outgrows its memory while it is being read.
func TestATableSpillsWhenItMustAndLosesNoText(t *testing.T) {
	const rows = 140_000
	text := []byte("n,user\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,u%d\n", i, i)
	}
	for limit, spills := range map[int]bool{1 << 30: false, 100 << 20: true} {
		table := Must(loadTexts(t, store.Options{Space: newSpace(t, limit)}, string(text)))(t)
		Equal(t, "it spilled", table.Space.Spilled(), spills)
		Equal(t, "the records", table.Rows, rows)
		for i := int32(0); i < rows; i += 37 {
			Equal(t, "a user", table.Value(i, 1), cell.Spelled(cell.Text, fmt.Sprint("u", i)))
		}
	}
}

func TestLabelsAreJoinedRecordByRecord(t *testing.T) {
	eachHome(t, "labels", func(t *testing.T, o store.Options) {
		labels := Must(loadTexts(t, o, "label\nnormal\n4294967297\nnormal\n"))(t)
		o.ChunkSize = 1
		table := Must(loadTexts(t, o, "a,b\n1,x\n2,y\n3,z\n"))(t)
		Equal(t, "the table", spell(Must(table.Join(labels))(t)), "a b label|1 'x' 'normal'|2 'y' 4294967297|3 'z' 'normal'")
		_, err := Must(loadTexts(t, o, "a,b\n1,x\n"))(t).Join(labels)
		Fails(t, err, "has 3 labels and log1 has 1 records")
	})
}
