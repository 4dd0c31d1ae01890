package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/source"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
)

// runningSum adds a column with the sum of another over the records so far.
type runningSum struct {
	from, to string
	seen     []int64
	sum      int64
	err      error // to fail with
}

func (r *runningSum) Needs() []string { return []string{r.from} }

func (r *runningSum) Adds() []string { return []string{r.to} }

func (r *runningSum) Apply(b *source.Batch) error {
	c := cell.NewIndex(b.Fields).Find(r.from, nil)
	column := cell.Column{Pool: new(cell.Pool)}
	for row := range b.Rows {
		value := b.Value(row, c).Int()
		r.seen = append(r.seen, value)
		r.sum += value
		column.Cells = append(column.Cells, column.Pool.Add(cell.Int(r.sum)))
	}
	b.Batch = b.WithColumn(cell.Field{Name: r.to}, column)
	return r.err
}

// numbered returns two files whose records have n = 1, 2, 3 and so on, and x = n mod 5.
func numbered(t *testing.T, format string, records int) []source.Input {
	t.Helper()
	header := "n,unused,x"
	if strings.HasPrefix(format, "{") {
		header = ""
	}
	from := func(first int) string {
		return fixture.Lines(header, records/2, func(i int) string { return fmt.Sprintf(format, first+i, (first+i)%5) })
	}
	return fixture.Inputs(t, from(1), from(1+records/2))
}

func TestADeriverSeesEveryRecordOnceAndInOrder(t *testing.T) {
	const records = 1000
	m := fixture.Linear(t, []string{"x", "total"}, []float32{0.5, 1})
	var wantSeen []int64
	var wantScores []float32
	for n := 1; n <= records; n++ {
		wantSeen = append(wantSeen, int64(n))
		wantScores = append(wantScores, float32(n%5)/2+float32(n*(n+1)/2))
	}
	for _, format := range []string{"%d,word,%d", `{"n":%d,"unused":"word","x":%d}`} {
		inputs := numbered(t, format, records)
		for _, chunk := range []int{1, 64, 1000, 0} {
			for _, threads := range []int{1, 2, 7} {
				deriver := &runningSum{from: "n", to: "total"}
				var scores []float32
				stream := engine.Stream{Read: readOptions(), Derivers: []engine.Deriver{deriver}}
				stream.Emit = func(_ int, s *engine.Scored) error {
					scores = append(scores, s.Scores...)
					return s.FirstFault()
				}
				stream.Read.ChunkSize = chunk
				stream.Read.Threads = threads
				Must(stream.Run(t.Context(), m, inputs))(t)
				how := fmt.Sprintf("%s in chunks of %d on %d threads: ", format, chunk, threads)
				Equal(t, how+"the records are in order", slices.Equal(deriver.seen, wantSeen), true)
				Equal(t, how+"the scores are right", slices.Equal(scores, wantScores), true)
			}
		}
	}
}

func TestADeriverSeesTheColumnsOfEarlierOnes(t *testing.T) {
	m := fixture.Linear(t, []string{"x", "second"}, []float32{0, 1})
	var scores []float32
	stream := engine.Stream{
		Read:     readOptions(),
		Derivers: []engine.Deriver{&runningSum{from: "n", to: "first"}, &runningSum{from: "first", to: "second"}},
		Emit: func(_ int, s *engine.Scored) error {
			scores = append(scores, s.Scores...)
			return nil
		},
	}
	stream.Read.ChunkSize = 1
	Must(stream.Run(t.Context(), m, numbered(t, "%d,word,%d", 6)))(t)
	Equal(t, "the tetrahedral numbers", fmt.Sprint(scores), "[1 4 10 20 35 56]")
}

func TestALogCannotSupplyADerivedColumn(t *testing.T) {
	var scores []float32
	stream := engine.Stream{
		Read:     readOptions(),
		Derivers: []engine.Deriver{&runningSum{from: "n", to: "total"}},
		Emit: func(_ int, s *engine.Scored) error {
			scores = append(scores, s.Scores...)
			return nil
		},
	}
	inputs := fixture.Inputs(t, "n,total,x\n1,-9,0\n2,-9,0\n", `{"n":3,"total":-9,"x":0}`+"\n")
	Must(stream.Run(t.Context(), fixture.Linear(t, []string{"x", "total"}, []float32{0, 1}), inputs))(t)
	Equal(t, "the scores", fmt.Sprint(scores), "[1 3 6]")
}

func TestADeriversErrorEndsTheStream(t *testing.T) {
	errFull := errors.New("too many entities")
	emitted := 0
	stream := engine.Stream{
		Read:     readOptions(),
		Derivers: []engine.Deriver{&runningSum{from: "n", to: "total", err: errFull}},
		Emit: func(_ int, s *engine.Scored) error {
			emitted += s.Rows
			return nil
		},
	}
	_, err := stream.Run(t.Context(), fixture.Linear(t, []string{"x", "total"}, []float32{1, 1}), numbered(t, "%d,word,%d", 100))
	FailsAs(t, err, errFull)
	Equal(t, "the records emitted", emitted, 0)
}
