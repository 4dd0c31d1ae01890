package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/spill"
	. "example.com/rarebit/internal/testkit"
)

func firstCells(t *testing.T, path string, part Part) (cells []float32, err error) {
	t.Helper()
	_, err = Stream(t.Context(), []string{path}, &Options{Part: part}, Consumer{Emit: func(_ int, b *Block) error {
		for i := range b.Rows {
			cells = append(cells, b.Row(i)[0].Float())
		}
		return nil
	}})
	return cells, err
}

func TestPartsHoldEachRecordOnceAndInOrder(t *testing.T) {
	const records = 61
	lines := func(head, format, tail string) []byte {
		for i := range records {
			head += fmt.Sprintf(format, i)
		}
		return []byte(strings.TrimSuffix(head, ",\n") + tail)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	Must(w.Write(lines("n,text\n", "%d,a\n", "")))(t)
	Check(t, w.Close())
	for name, content := range map[string][]byte{
		"csv": lines("A title\n\nn,text\r\n", "%d,\"a,b\"\r\n", ""), "bare end": bytes.TrimSpace(lines("n,text\n", "%d,a\n", "")),
		"marked": lines("\ufeffn,text\n", "%d,a\n", ""), "returns": lines("n,text\r", "%d,a\r", ""), "gzip": packed.Bytes(),
		"jsonl": lines("", `{"n":%d}`+"\n", ""), "json": lines("[\n", `{"n":%d},`+"\n", "]"), "libsvm": lines("", "%d 1:2 3:4\n", ""),
		"zeek": lines("#separator \\x09\n#fields\tn\ttext\n#types\tcount\tstring\n", "%d\ta\n", ""),
	} {
		path := Write(t, name, content)
		for _, count := range []int{2, 7, 100} {
			var joined []float32
			for k := range count {
				joined = append(joined, Must(firstCells(t, path, Part{k, count}))(t)...)
			}
			Equal(t, fmt.Sprint(name, " in ", count), len(joined) == records && slices.IsSorted(joined) && len(slices.Compact(joined)) == records, true)
		}
	}
}

func TestAPartNeverEndsWithinAQuotedCell(t *testing.T) {
	path := Write(t, "log.csv", "n,text\n1,a\n2,\""+strings.Repeat("9,forged\n", 50)+"\"\n3,b\n")
	_, err := firstCells(t, path, Part{0, 2})
	Fails(t, err, "log.csv:3", "read the file whole")
}

func TestSpreadClassesEqualsSpreadOfEachClass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var rows []int32
		var classes [2][]int32
		limit, period := 1+random.IntN(40), 1+random.Int32N(9)
		for i := range random.Int32N(200) {
			rows, classes[min(i%period, 1)] = append(rows, i), append(classes[min(i%period, 1)], i)
		}
		picked, totals := SpreadClasses(rows, func(i int32) bool { return i%period > 0 }, limit)
		for c, all := range classes {
			Equal(t, "a class", fmt.Sprint(picked[c], totals[c]), fmt.Sprint(Spread(all, limit), len(all)))
		}
	}
}

func TestTwinsAreTheSameInPiles(t *testing.T) {
	space, random, hashes := spill.New(1<<20), rand.New(rand.NewPCG(1, 1)), make([]uint64, 50_000)
	defer space.Close()
	space.Spill()
	for i := range hashes {
		hashes[i] = mix(mix(random.Uint64N(30_000)*uint64(i%2), 1), 1) // half are one record
	}
	first := map[uint64]int32{}
	inMemory, inPiles := Twins(nil, hashes), Twins(space, hashes)
	for i, hash := range hashes {
		if _, seen := first[hash]; !seen {
			first[hash] = int32(i)
		}
		Equal(t, "a twin", [2]int32{inMemory[i], inPiles[i]}, [2]int32{first[hash], first[hash]})
	}
}
