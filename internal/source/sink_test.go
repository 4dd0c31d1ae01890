package source_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func TestAColumnsPlanDecidesWhatIsKept(t *testing.T) {
	category := source.Options{Features: []cell.Field{{Name: "X", Declared: cell.AsCategory}}}
	sourcetest.Run(t, map[string]sourcetest.Case{
		"numbers": {
			Text: "n,m\nInfinity,-inf\n1.5e308,2.1 M\n\"1,234\",true\n0x1e,3e1\n",
			Want: "n m|+Inf -Inf|+Inf 2100000|#1,234 1|#0x1e #3e1",
		},
		"versions":   {Text: "x,tls.version\n1.10,1.10\n2.0,2.0\n", Want: "x tls.version|1.1 #1.10|2 2"},
		"a category": {Text: "x,y\n1.10,1.10\n", Options: category, Want: "x y|#1.10 1.1"},
		"precise": {
			Text:    "x,y\n0.123456789,0.123456789\n",
			Options: source.Options{Precise: []string{"x"}},
			Want:    "x y|0.123456789 0.12345679",
		},
		"large":   {Text: "start,x\n1499954700.25,1499954700.25\n", Want: "start x|1499954700.25 1499954700.25"},
		"dates":   {Text: "start,x\n2017-07-13 14:05,2017-07-13 14:05\n", Want: "start x|~2017-07-13T14:05:00Z <2017-07-13 14:05>"},
		"skipped": {Text: "x,y\n1,2\n", Options: source.Options{Skip: func(f cell.Field) bool { return f.Name == "x" }}, Want: "y|2"},
	})
}

func TestVerbatimColumnsKeepTheirSpelling(t *testing.T) {
	for _, text := range []string{"a,b\n+1.50,1\n,2\n\"NA\",3\n", `{"a":"+1.50"}` + "\n{}\n" + `{"a":"NA"}`} {
		log := Must(sourcetest.Read(t, source.Options{Verbatim: []string{"A"}}, sourcetest.Text(text)))(t)
		for row, want := range []string{"+1.50", "", "NA"} {
			Equal(t, "the text", log.Records[row].Kept["a"], want)
		}
	}
}

// newSink returns the sink of a column, in a builder of its own.
func newSink(o source.Options, name string, mark cell.Mark) (*source.Builder, *source.Sink) {
	b := source.NewBuilder(source.NewPlanner(&o))
	b.Begin(new(source.Source), 1, 0)
	plan := b.Plan(cell.Field{Name: name})
	b.AddColumn(&plan, &source.Dialect{Mark: mark})
	return b, b.Sinks()[0]
}

// checkShortcuts takes a cell through the vector code, as a reader of text does. Sink.Parse has no shortcuts, and must agree.
func checkShortcuts(t *testing.T, text string, decimalComma bool) {
	t.Helper()
	mark := cell.Point
	if decimalComma {
		mark = cell.Comma
	}
	for _, name := range []string{"bytes", "version", "start", "ts"} {
		b, k := newSink(source.Options{}, name, mark)
		line := slices.Grow([]byte(text), kernel.Slack)
		c := cell.Cell(b.Decimals(line, []int32{-1}, []int32{int32(len(text))}, mark)[0])
		if c != source.Slow && k.NeedsText(line, c) {
			c = source.Slow
		}
		if !c.IsSmall() {
			c = k.ParseAt(0, line, 0, len(text), c)
		}
		got := b.Batch().Pools[0].Value(c)
		b, k = newSink(source.Options{}, name, mark)
		want := b.Batch().Pools[0].Value(k.Parse(0, text, source.Bare))
		if got != want {
			t.Fatalf("in column %s, %q is %v of kind %d, want %v of kind %d", name, text, got, got.Kind, want, want.Kind)
		}
	}
}

func TestShortcutsChangeNoValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		text := strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10)
		if random.IntN(4) > 0 {
			digits := strconv.FormatUint(random.Uint64()|1<<63, 10)[1:]
			text += "." + digits[:random.IntN(10)] + strings.Repeat("0", random.IntN(3))
		}
		checkShortcuts(t, text, false)
		checkShortcuts(t, strings.Replace(text, ".", ",", 1), true)
	}
}

// FuzzShortcuts requires that the vector code changes no value, in any kind of column.
func FuzzShortcuts(f *testing.F) {
	MinimizeBriefly(f)
	for _, seed := range []string{
		"0", "-1.50", "007", "-05", ".00", "16777217.0000000000001", "1499954700.123456", "536870912.0", "0.0012309551239013672",
	} {
		f.Add(seed, false)
		f.Add(strings.Replace(seed, ".", ",", 1), true)
	}
	f.Fuzz(checkShortcuts)
}
