package numpy_test

import (
	"fmt"
	"math"
	"testing"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/numpy"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func header(descr, fortranOrder, shape string) string {
	return fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, fortranOrder, shape)
}

func TestTypes(t *testing.T) {
	for _, c := range []struct {
		code   string
		values any
		want   string
	}{
		{"|b1", []bool{true, false}, "1|0"},
		{"|i1", []int8{-128, 127}, "-128|127"},
		{"|u1", []uint8{0, 255}, "0|255"},
		{">i2", []byte{0xff, 0xfe, 1, 0}, "-2|256"},
		{"<i4", []int32{math.MinInt32, 1<<24 + 1}, "-2147483648|16777217"},
		{">u4", []byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 1}, "4294967295|1"},
		{"<i8", []int64{math.MinInt64, 1<<53 + 1}, "-9223372036854775808|9007199254740993"},
		{"<u8", []uint64{math.MaxUint64, 0}, "18446744073709551615|0"},
		{"<f2", []uint16{0x3e00, 0x7e00}, "1.5|_"},
		{"<f4", []float32{0.1, 1 << 30}, "0.1|1073741824"},
		{"<f8", []float64{1<<24 + 1, math.Inf(-1)}, "16777217|-Inf"},
		{"|S4", []byte("tcp\x001.10"), "'tcp'|#1.10"},
		{"<U2", []rune("é\x00😀x"), "'é'|'😀x'"},
	} {
		file := sourcetest.NPY(t, header("'"+c.code+"'", "False", "(2,)"), c.values)
		Equal(t, c.code, Must(sourcetest.Read(t, source.Options{}, sourcetest.Text(file)))(t).String(), "c1|"+c.want)
	}
}

func TestShapes(t *testing.T) {
	six := func(descr, fortranOrder, shape string) string {
		return sourcetest.NPY(t, header(descr, fortranOrder, shape), []float64{1, 2, 3, 4, 5, 6})
	}
	fields := header("[('bytes', '<f2'), ('proto', '|S4'), ('n', '>i2')]", "False", "(2,)")
	vector := header("'|u1'", "False", "(1L,)")
	second := source.Options{Columns: []string{"p", "q"}, Also: []string{"q"}, OnlyFeatures: true}
	sourcetest.Run(t, map[string]sourcetest.Case{
		"by row":     {Text: six("'<f8'", "False", "(3, 2)"), Want: "c1 c2|1 2|3 4|5 6"},
		"by column":  {Text: six("'<f8'", "True", "(3, 2)"), Want: "c1 c2|1 4|2 5|3 6"},
		"one column": {Text: six("'<f8'", "True", "(3, 2)"), Options: second, Want: "q|4|5|6"},
		"fields": {
			Text: sourcetest.NPY(t, fields, []byte("\x00\x3etcp\x00\x00\x02\x00\x7eudp\x00\x00\x1e")),
			Want: "bytes proto n|1.5 'tcp' 2|_ 'udp' 30",
		},
		"version 2":        {Text: fmt.Sprintf("\x93NUMPY\x02\x00%c\x00\x00\x00%s\x07", len(vector), vector), Want: "c1|7"},
		"complex":          {Text: six("'<c8'", "False", "(1,)"), Fails: `unsupported type "<c8"`},
		"objects":          {Text: six("'|O'", "False", "(1,)"), Fails: `unsupported type "|O"`},
		"three dimensions": {Text: six("'<f8'", "False", "(1, 2, 3)"), Fails: "one or two dimensions"},
		"fields in rows":   {Text: six("[('a', '<f8')]", "False", "(3, 2)"), Fails: "named fields must have one dimension"},
		"too wide":         {Text: six("'<f8'", "False", "(1, 100001)"), Fails: "100,000"},
		"rows cut short":   {Text: six("'<f8'", "False", "(999999999, 9)"), Fails: "cut short"},
		"columns cut":      {Text: six("'<f8'", "True", "(999999999, 9)"), Fails: "cut short"},
		"header cut short": {Text: "\x93NUMPY\x01\x00\x40\x00{", Fails: "cut short"},
	})
}

// FuzzNumPy requires the same records whatever the size of the chunks, and no more of them than there are bytes.
func FuzzNumPy(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("'descr':'<i2','fortran_order': True,'shape':(2,2)", []byte("abcdefgh"), uint8(0))
	f.Add("[('ts','>f8'),('b','<U1')]'shape':(1,)", []byte("abcdefghi\x00\x00\x00"), uint8(9))
	f.Fuzz(func(t *testing.T, header string, data []byte, chunkSize uint8) {
		o := source.Options{Formats: []source.Format{numpy.Format}}
		log, err := sourcetest.ReadTwice(t, o, sourcetest.NPY(t, header, data), chunkSize)
		if err == nil && len(header) <= math.MaxUint16 && len(log.Records)*len(log.Names) > len(data) {
			t.Errorf("%d bytes give %d records of %d columns", len(data), len(log.Records), len(log.Names))
		}
	})
}
