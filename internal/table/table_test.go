package table

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	. "example.com/rarebit/internal/testkit"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
)

func read(t testing.TB, text string, o Options) (*Table, error) {
	t.Helper()
	o.Stdin = strings.NewReader(text)
	return Load(t.Context(), []string{"-"}, &o)
}

// spell writes a table as names, and then records, between bars. Text is in quotes.
func spell(table *Table) string {
	lines := []string{strings.Join(table.Names(), " ")}
	for i := range table.Rows {
		r := table.Record(i)
		var cells []string
		for c, cell := range r.Cells {
			if cells = append(cells, cell.Spell(table.Columns[c].Texts)); cell.Code() >= 0 {
				cells[c] = "'" + cells[c] + "'"
			} else if cell == Missing {
				cells[c] = "_"
			}
		}
		for e, j := range r.Index {
			cells = append(cells, fmt.Sprint(j, ":", r.Value[e]))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "|")
}

func packed(t *testing.T, text string, wrap func(io.Writer) (io.Writer, io.Closer)) string {
	t.Helper()
	var out bytes.Buffer
	w, closer := wrap(&out)
	Must(io.WriteString(w, text))(t)
	Check(t, closer.Close())
	return out.String()
}

func gzipped(w io.Writer) (io.Writer, io.Closer) { z := gzip.NewWriter(w); return z, z }

func npy(header string, values any) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(data)
}

type flow struct {
	Bytes *float64 `parquet:"bytes,optional,dict"`
	Proto string   `parquet:"proto,dict"`
	N     int32    `parquet:"n"`
}

func parquetFile[T any](t testing.TB, rows ...T) string {
	t.Helper()
	var out bytes.Buffer
	Check(t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(30_000)))
	return out.String()
}

func TestEverySpellingOfOneLogGivesOneTable(t *testing.T) {
	const clean = "bytes,proto,n\n1.5,tcp,2\n,udp,30\n"
	for name, text := range map[string]string{
		"clean": clean, "no last line break": strings.TrimSpace(clean),
		"tabs": strings.ReplaceAll(clean, ",", "\t"), "bars": strings.ReplaceAll(clean, ",", "|"),
		"decimal commas": "bytes;proto;n\n1,5;tcp;2\n;udp;30\n", "quoted decimal commas": "bytes,proto,n\n\"1,5\",tcp,2\n,udp,30\n",
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "byte order mark": "\ufeff" + clean,
		"UTF-16":     Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))(t),
		"empty rows": "\n" + strings.ReplaceAll(clean, "\n", "\n,,\n\n"), "title": "Flows of May, 2026\n\n" + clean, "padded title": "Flows,,\n,,\n" + clean,
		"padding": " bytes , proto,n \n 1.5, \"tcp\" ,+2\nNaN,udp ,0x1e\n", "trailing separator": "bytes,proto,n\n1.5,tcp,2,\n-,udp,3e1,\n",
		"repeated header": "bytes,proto,n\n1.5,tcp,2\n\ufeffbytes,proto,n\n?,udp,30\n",
		"gzip":            packed(t, clean, gzipped),
		"zstd":            packed(t, clean, func(w io.Writer) (io.Writer, io.Closer) { z := Must(zstd.NewWriter(w))(t); return z, z }),
		"zip": packed(t, clean, func(w io.Writer) (io.Writer, io.Closer) {
			z := zip.NewWriter(w)
			Must(io.WriteString(Must(z.Create("README.txt"))(t), "About this log"))(t)
			return Must(z.Create("a.csv"))(t), z
		}),
		"tar": packed(t, clean, func(w io.Writer) (io.Writer, io.Closer) {
			z := tar.NewWriter(w)
			Check(t, z.WriteHeader(&tar.Header{Name: "a.csv", Size: int64(len(clean))}))
			return z, z
		}),
		"joined Zeek logs": "#separator \\x09\n#unset_field\tnone\n#fields\tbytes\tproto\tn\n#types\tdouble\tenum\tcount\n1.5\t\\x74cp\t2\n#close\tx\n" +
			"#fields\tn\tproto\tbytes\n30\tudp\tnone\n",
		"IoT-23":     "#separator \\x09\n#fields\tbytes\tproto   n\n1.5\ttcp   2\n(empty)\tudp   30\n",
		"JSON Lines": `{"bytes": 1.5, "proto": "t\u0063p", "n": "2"}` + "\n\n" + `{"N":30,"proto":["udp"]}`,
		"JSON array": "[\n {\"bytes\": 1.5, \"proto\": \"tcp\", \"n\": 2},\n {\"bytes\": null, \"proto\": \"udp\", \"n\": 30}\n]",
		"ARFF":       "% it's a log\n@RELATION r\n@attribute bytes real\n@attribute 'proto' {udp,tcp}\n@attribute n integer\n@data\n1.5,'tcp',2\n% a,b\n{0 ?, 2 30}\n",
		"Parquet":    parquetFile(t, flow{new(1.5), "tcp", 2}, flow{nil, "udp", 30}),
		"NumPy": npy("{'descr': [('bytes', '<f2'), ('proto', '|S4'), ('n', '>i2')], 'fortran_order': False, 'shape': (2,), }",
			[]byte("\x00\x3etcp\x00\x00\x02\x00\x7eudp\x00\x00\x1e")),
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "the table", spell(Must(read(t, text, Options{}))(t)), "bytes proto n|1.5 'tcp' 2|_ 'udp' 30")
			slow := Options{Stdin: iotest.OneByteReader(strings.NewReader(text))}
			Equal(t, "the table from a slow pipe", spell(Must(Load(t.Context(), []string{"-"}, &slow))(t)), "bytes proto n|1.5 'tcp' 2|_ 'udp' 30")
		})
	}
}

func TestOddities(t *testing.T) {
	kdd := "0,tcp,http,SF" + strings.Repeat(",0", 37)
	for _, c := range []struct {
		text, want string
		Options
	}{
		{"a,b\nx\x96y,1\nx\x97y,2\n", `a b|'x\x96y' 1|'x\x97y' 2`, Options{}},
		{"a,b\nx\x96y,1\n", "a b|'x–y' 1", Options{Encoding: "windows-1252"}},
		{"a, A,,a\n1,2,3,4\n", "a A.1 Unnamed: 2 a.2|1 2 3 4", Options{}},
		{"1,x\n2,y\n", "c1 c2|1 'x'|2 'y'", Options{}},
		{"1,x\n2,y\n", "p q|1 'x'|2 'y'", Options{Columns: []string{"p", "q"}}},
		{"normal\ndos\n", "label|'normal'|'dos'", Options{Columns: []string{"label"}}},
		{"a,b\nkB,count\n1,2\n3,4\n5,6\nTotal,12\n", "a b|1 2|3 4|5 6", Options{}},
		{"1,x\n", "q|'x'", Options{Expected: []string{"p", "q", "label"}, Only: []string{"q"}}},
		{",0,1,y\n0,5,6,a\n", "Unnamed: 0 0 1 y|0 5 6 'a'", Options{}},
		{kdd + ",normal,21\n", "label difficulty|'normal' 21", Options{Only: []string{"label", "difficulty"}}},
		{"n,m\nInfinity,-inf\n1e308,2.1 M\n\"1,234\",true\n", "n m|+Inf -Inf|+Inf 2100000|1234 1", Options{}},
		{"a;b\n1.234,5;1.234\n", "a b|1234.5 1234", Options{}},
		{"a;b\n1,234;2\n", "a b|1.234 2", Options{Decimal: Comma}},
		{"a,b\n\"open,1\n\"x\",2\n5\" disk,3\n", `a b|'"open' 1|'x' 2|'5" disk' 3`, Options{}},
		{"a,b\n1\n2,3\n", "a b|2 3", Options{SkipBad: true}},
		{"#fields\tq\tn\na#b\t1\n", "q n|'a#b' 1", Options{}},
		{`{"type":"flow","flow":{"bytes":5,"ok":true}}` + "\n" + `{"type":"dns"}`, "type flow.bytes flow.ok|'flow' 5 1", Options{Where: []Condition{{"type", []string{"FLOW"}, false}}}},
		{"-1\n+1 7:2 0:1.5 # note\n1 qid:3 2:1e2\n", "label|-1|1 0:1.5 7:2|1 2:100", Options{}},
		{npy("{'descr': '<f8', 'fortran_order': True, 'shape': (2, 2), }", []float64{1, 2, 3, 4}), "c1 c2|1 3|2 4", Options{}},
		{"a,b\n" + strings.Repeat("x", 1<<20) + ",1\n", "b|1", Options{Only: []string{"b"}}},
	} {
		if table, err := read(t, c.text, c.Options); err != nil {
			t.Errorf("%.60q: %v", c.text, err)
		} else {
			Equal(t, "the table", spell(table), c.want)
		}
	}
}

func TestFaultsNameTheirPlaceAndRemedy(t *testing.T) {
	whole := packed(t, strings.Repeat("1,2\n", 1000), gzipped)
	for text, want := range map[string]string{
		"":                              "standard input: there are no records",
		"a,b\n":                         "there are no records",
		"a,b\n\"x\ny\",1\n\n2\n3,4\n":   "standard input:5: 1 cells where the header has 2; fix the line or pass --skip-bad-lines",
		"a;b\n1,234;2\n":                `:2: column "a": "1,234" may have a decimal comma`,
		"1 2:1\n1 3:1 2:1 3:5\n":        ":2: index 3 occurs twice",
		"{\"a\":1}\n{\"a\":\n":          ":2: the line is not one whole JSON object",
		"@relation r\n@attribute a bag": `:2: attribute "a" has the unsupported type bag`,
		"a,b\n1,2\nb,a\n":               ":3: the header comes again with its columns in another order",
		"a\x00,\x00b\x00":               "--encoding utf-16le",
		whole[:len(whole)-9]:            "damaged or cut short",
		npy("{'descr': '<c8', 'shape': (1,), }", []float64{1}):           `unsupported type "<c8"`,
		npy("{'descr': '<f8', 'shape': (999999999, 9), }", []float64{1}): "cut short",
		parquetFile(t, struct{ Tags []string }{[]string{"a"}}):           `column "Tags" has the unsupported type LIST`,
	} {
		_, err := read(t, text, Options{})
		Fails(t, err, want)
	}
}

func TestLimitsAreRefusedCheaply(t *testing.T) {
	var keys strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&keys, "{\"k%d\":1}\n", i)
	}
	for want, r := range map[string]io.Reader{
		"16 MiB":        endless('x'),
		"quote":         io.MultiReader(strings.NewReader(strings.Repeat("a,b\n", 100_000)+`1,"`), endless('\n')),
		"100,000":       strings.NewReader(strings.Repeat("1,", MaxColumns) + "1\n"),
		"2^26":          strings.NewReader("1 67108865:1\n"),
		"64 levels":     strings.NewReader(strings.Repeat(`{"a":`, 65) + "1" + strings.Repeat("}", 65)),
		"of 64 levels;": strings.NewReader(`{"a":` + strings.Repeat("[", 1<<20) + "}"),
		"too few":       strings.NewReader(keys.String()),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Load(t.Context(), []string{"-"}, &Options{Stdin: r})
		runtime.ReadMemStats(&after)
		if Fails(t, err, want); !errors.Is(err, ErrLimit) || after.TotalAlloc-before.TotalAlloc > 150<<20 {
			t.Errorf("%s: %v after %d MB", want, err, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestChunksJoinInOrder(t *testing.T) {
	const n = 70_000
	text, rows := []byte("bytes,proto,n\n"), make([]flow, n)
	for i := range rows {
		if rows[i] = (flow{nil, fmt.Sprint("p\n\"", i/7%5000), int32(i)}); i%3 > 0 {
			rows[i].Bytes = new(float64(i % 100))
			text = fmt.Append(text, i%100)
		}
		text = fmt.Appendf(text, ",\"p\n\"\"%d\",%d\n", i/7%5000, i)
	}
	want := spell(Must(read(t, parquetFile(t, rows...), Options{}))(t))
	for _, threads := range []int{1, 4} {
		table := Must(read(t, string(text), Options{Threads: threads}))(t)
		Equal(t, "CSV equals Parquet", spell(table) == want, true)
		Equal(t, "the last record's line", table.ErrorAt(n-1, nil).Line, 2*n)
	}
}

func TestFoldersMatchColumnsByName(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"1.csv": "Dst Port,b\n1,x\n", "2.csv": "c,B,dst_port\n7,y,2\n", ".hidden": "\x00", "README.md": "# Logs"} {
		Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	table := Must(Load(t.Context(), []string{dir}, new(Options)))(t)
	Equal(t, "the table", spell(table), "Dst Port b c|1 'x' _|2 'y' 7")
	Equal(t, "skipped files", table.Repairs[SkippedFile], 2)
}

func clockOf(t *testing.T, o Options, cells ...string) (string, error) {
	t.Helper()
	clock, err := Must(read(t, "time|n\n"+strings.Join(cells, "|1\n")+"|1\n", o))(t).Clock(0, 0)
	if err != nil {
		return "", err
	}
	var times []string
	for _, at := range clock.Times {
		times = append(times, time.Unix(0, at).UTC().Format("01-02 15:04:05.999"))
	}
	return strings.Join(times, ", "), nil
}

func TestClocksLieOnOneLine(t *testing.T) {
	for _, cell := range []string{
		"2017-07-13T14:05:00Z", "2017-07-13 14:05", "2017-07-13T16:05:00.000+0200", "2017/07/13 09:05:00 -05:00", "13/07/2017 14:05", "7/13/17 2:05:00 PM",
		"13.07.2017 14:05", "Thu, 13 Jul 2017 14:05:00 GMT", "13/Jul/2017:14:05:00 +0000", "July 13, 2017 2:05 pm", "Jul 13 14:05:00", "20170713140500",
		"1499954700", "1499954700.0", "1499954700000", "1499954700000000", "1499954700000000000", "1.499954700e9", "131444283000000000",
	} {
		Equal(t, cell, Must(clockOf(t, Options{}, cell))(t), "07-13 14:05:00")
	}
	Equal(t, "an order that a later value settles", Must(clockOf(t, Options{}, "03/07/2017", "03/14/2017"))(t), "03-07 00:00:00, 03-14 00:00:00")
	Equal(t, "one order either way", Must(clockOf(t, Options{}, "7/3/2017", "7/4/2017"))(t), "07-03 00:00:00, 07-04 00:00:00")
	Equal(t, "a given format", Must(clockOf(t, Options{TimeFormat: "%d/%m/%Y"}, "03/07/2017", "04/06/2017"))(t), "07-03 00:00:00, 06-04 00:00:00")
	Equal(t, "lost digits", Must(clockOf(t, Options{}, "1499954700900000", "14999547015000"))(t), "07-13 14:05:00, 07-13 14:05:01")
	for want, cells := range map[string][]string{
		"--time-format": {"03/07/2017", "04/06/2017"}, "no AM or PM": {"13/7/2017 9:30", "13/7/2017 12:59", "13/7/2017 1:00"},
		"rounded": {"1.49995E+15"}, "one way": {"13/07/2017", "07/14/2017"}, "known spelling": {"noon"},
	} {
		_, err := clockOf(t, Options{}, cells...)
		Fails(t, err, want)
	}
}

func TestCSVSpectrum(t *testing.T) {
	for _, path := range Must(filepath.Glob(Shared(t, "data/csv-spectrum/csvs") + "/*.csv"))(t) {
		want := Decoded[[]map[string]string](t, strings.NewReplacer("csvs", "json", ".csv", ".json").Replace(path))
		names := Must(Load(t.Context(), []string{path}, new(Options)))(t).Names()
		table := Must(Load(t.Context(), []string{path}, &Options{Verbatim: names}))(t)
		Equal(t, path+": records", table.Rows, len(want))
		for c, name := range names {
			for i, record := range want {
				Equal(t, path+": "+name, strings.ReplaceAll(table.blocks[0].Kept[c][i], "\r", ""), strings.ReplaceAll(record[name], "\r", "")) // some copies have lost them
			}
		}
	}
}

func TestParquetTestingFiles(t *testing.T) {
	dir := Shared(t, "data/parquet-testing")
	load := func(name string, o Options) (*Table, error) {
		return Load(t.Context(), []string{filepath.Join(dir, name)}, &o)
	}
	for _, name := range []string{"delta_binary_packed", "delta_encoding_optional_column"} {
		_, got, _ := strings.Cut(spell(Must(load(name+".parquet", Options{}))(t)), "|")
		_, want, _ := strings.Cut(spell(Must(load(name+"_expect.csv", Options{}))(t)), "|")
		Equal(t, name+" equals its CSV", got == want, true)
	}
	for name, want := range map[string]string{
		"alltypes_plain": "|4 1 0 0 0 0 0 0 (a time) 0 (a time)|5 0 1 1 1 10 1.1 10.1 (a time) 1 (a time)|", "int64_decimal": "value|1|2|3|", "single_nan": "mycol|_",
		"lz4_raw_compressed": "|1.5936049e+09 'abc' 42|", "rle_boolean_encoding": "|1|0|_|1|1|0|0|1|", "datapage_v2.snappy": "|'abc' 1 2 1|",
	} {
		if got := spell(Must(load(name+".parquet", Options{SkipNested: []string{"e"}}))(t)); !strings.Contains(got, want) {
			t.Errorf("%s is %.200s, want %s in it", name, got, want)
		}
	}
	Equal(t, "an INT96 time", FormatTime(Must(Must(load("alltypes_plain.parquet", Options{}))(t).Clock(10, 0))(t).Times[1]), "2009-03-01T00:01:00Z")
	nulls := Must(load("int32_with_null_pages.parquet", Options{}))(t).Cells(0)
	Equal(t, "values between null pages", len(slices.DeleteFunc(nulls, func(c Cell) bool { return c == Missing })), 725)
	_, err := load("nested_lists.snappy.parquet", Options{})
	Fails(t, err, "unsupported type LIST")
}
