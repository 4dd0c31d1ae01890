package libsvm_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/libsvm"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func TestLogs(t *testing.T) {
	positive := source.Options{Where: []source.Condition{{Column: "label", Values: []string{"1"}}}}
	sourcetest.Run(t, map[string]sourcetest.Case{
		"any order":          {Text: "-1\n+1 7:2 0:1.5 # note\n1 qid:3 2:1e2\n", Want: "label|-1|1 0:1.5 7:2|1 2:100"},
		"words and no label": {Text: "# about\ndos\t1:1\r\n\n2:3 4:5\n", Want: "label|'dos' 1:1|_ 2:3 4:5"},
		"the last index":     {Text: "1 67108864:1\n", Want: "label|1 67108864:1"},
		"picked":             {Text: "1 1:1\n0 2:2 3:3\n1 4:4\n", Options: positive, Want: "label|1 1:1|1 4:4"},
		"times are CSV":      {Text: "12:30,a\n12:31,b\n", Want: "c1 c2|<12:30> 'a'|<12:31> 'b'"},
	})
}

func TestABadLineLeavesNoEntries(t *testing.T) {
	for line, want := range map[string]string{
		"1 3:1 2:1 3:5": "log:2: index 3 occurs twice",
		"1 3:1 4":       `log:2: "4" is not index:value`,
		"1 3:1 4:":      `log:2: "4:" is not index:value`,
		"1 3:1 -4:1":    `log:2: "-4:1" is not index:value`,
		"1 3:1 4:x":     `log:2: the value "x" is not a number`,
	} {
		log := Must(sourcetest.Read(t, source.Options{}, sourcetest.Text("0 1:1\n"+line+"\n0 2:2\n")))(t)
		Equal(t, "the log", log.String(), "label|0 1:1|0 2:2|bad 2")
		Fails(t, log.Bad[0], want)
	}
}

func TestPreciseValuesKeepAllDigits(t *testing.T) {
	o := source.Options{Formats: []source.Format{libsvm.Format}, AllPrecise: true}
	var precise []float64
	step := source.Step{InOrder: true, Do: func(_ int, b *source.Batch) error {
		precise = append(precise, b.Sparse.Precise...)
		return nil
	}}
	inputs := []source.Input{sourcetest.Text("1 2:16777217 1:0.1\n1 1:5 2:x\n0 1:1e-50\n")}
	Must(source.Stream(t.Context(), inputs, &o, source.Consumer{Steps: []source.Step{step}}))(t)
	Equal(t, "they are exact", slices.Equal(precise, []float64{0.1, 16777217, 1e-50}), true)
}

// reference reads a line of plain entries with strconv.
func reference(line string) (entries map[int32]float32, ok bool) {
	entries = map[int32]float32{}
	words := strings.Split(line, " ")
	for _, word := range words[1:] {
		left, right, _ := strings.Cut(word, ":")
		index, indexErr := strconv.ParseUint(left, 10, 26)
		value, valueErr := strconv.ParseFloat(right, 64)
		if indexErr != nil || valueErr != nil || math.IsNaN(value) || strings.ContainsAny(right, "xX_") {
			return nil, false
		}
		entries[int32(index)] = float32(value)
	}
	_, err := strconv.Atoi(words[0])
	return entries, err == nil && len(entries) == len(words)-1 && len(line) < 400
}

// FuzzLIBSVM requires the same records whatever the size of the chunks, and compares plain lines with strconv.
func FuzzLIBSVM(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("1 3:1 0:2.5\n-1\n", uint8(0))
	f.Add("0 2:1e-3 7:16777217\nx qid:1 2:? # c\n", uint8(4))
	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		text = "0 1:1\n" + text
		log, err := sourcetest.ReadTwice(t, source.Options{Formats: []source.Format{libsvm.Format}}, text, chunkSize)
		if err != nil {
			return
		}
		for k, line := range strings.Split(text, "\n") {
			want, isPlain := reference(line)
			if !isPlain {
				continue
			}
			row := slices.Index(log.Lines(), k+1)
			if row < 0 {
				t.Fatalf("%q is no record", line)
			}
			r := log.Records[row]
			Equal(t, fmt.Sprintf("the count of entries in %q", line), len(r.Index), len(want))
			Equal(t, "sorted", slices.IsSorted(r.Index), true)
			for e, index := range r.Index {
				Equal(t, fmt.Sprintf("entry %d of %q", index, line), r.Value[e], want[index])
			}
		}
	})
}
