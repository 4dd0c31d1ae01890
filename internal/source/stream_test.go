package source_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/formats"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func stream(ctx context.Context, o source.Options, input source.Input, visit func(*source.Batch) error) error {
	o.Formats = formats.All
	step := source.Step{InOrder: true, Do: func(_ int, b *source.Batch) error { return visit(b) }}
	_, err := source.Stream(ctx, []source.Input{input}, &o, source.Consumer{Steps: []source.Step{step}})
	return err
}

func batches(t *testing.T, o source.Options, text string, visit func(*source.Batch)) {
	t.Helper()
	Check(t, stream(t.Context(), o, sourcetest.Text(text), func(b *source.Batch) error {
		visit(b)
		return nil
	}))
}

// The log is longer than the buffers that it passes through, and each record has two lines.
func TestChunksJoinInOrder(t *testing.T) {
	const n = 2500
	filler := strings.Repeat("x", 300)
	text := []byte("n,text\n")
	for i := range n {
		text = fmt.Appendf(text, "%d,\"p\n\"\"%d%s\"\n", i, i/7, filler)
	}
	for _, o := range []source.Options{{Threads: 1}, {Threads: 4}, {Threads: 4, ChunkSize: 5000}} {
		log := Must(sourcetest.Read(t, o, sourcetest.Text(string(text))))(t)
		Equal(t, "the records", len(log.Records), n)
		Equal(t, "several batches", log.Batches > len(text)/o.BatchBytes()/2, true)
		for i, r := range log.Records {
			if r.Line != 2+2*i || r.Values["n"].Int() != int64(i) || r.Values["text"].Text() != fmt.Sprint("p\n\"", i/7, filler) {
				t.Fatalf("record %d is %v", i, r)
			}
		}
	}
}

func TestTheFirstFaultInTheLogIsReported(t *testing.T) {
	text := "a;b\n" + strings.Repeat("1;2\n", 50) + strings.Repeat("1,234;2\n", 50)
	for range 20 {
		_, err := sourcetest.Read(t, source.Options{Threads: 8, ChunkSize: 1}, sourcetest.Text(text))
		Fails(t, err, `log:52: column "a"`)
	}
}

func TestRepairsAreCountedWhateverTheChunks(t *testing.T) {
	const text = "Flows\na,b,a\n0x10,\"x,1\n\n0x10,\x96,Inf\na,b,a\n1.5,y,\"1,234\"\n"
	want := source.Repairs{
		source.TitleLine: 1, source.RepeatedName: 1, source.ConvertedNumber: 2, source.StrayQuote: 1, source.EmptyLine: 1,
		source.NotUTF8: 1, source.InfiniteNumber: 1, source.RepeatedHeader: 1, source.GroupedDigits: 1,
	}
	for _, size := range []int{0, 1} {
		got := Must(sourcetest.Read(t, source.Options{ChunkSize: size}, sourcetest.Text(text)))(t).Repairs
		got[source.Intact] = 0
		Equal(t, "the repairs", got, want)
	}
}

func TestALiveLogGivesRecordsAsTheyComeUntilItIsCancelled(t *testing.T) {
	for _, lines := range [][]string{{"a,b\n1,2\n", "3,4\n"}, {"{\"a\":1}\n", "{\"a\":3}\n"}, {"#fields\ta\n1\n", "3\n"}} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		r, w := io.Pipe()
		values, done := make(chan string, 2), make(chan error, 1)
		go func() {
			defer close(values)
			done <- stream(ctx, source.Options{Live: true}, source.Input{Reader: r}, func(b *source.Batch) error {
				values <- b.Value(0, 0).String()
				return nil
			})
		}()
		for k, want := range []string{"1", "3"} {
			Must(io.WriteString(w, lines[k]))(t)
			Equal(t, "the next value", <-values, want)
		}
		cancel()
		Equal(t, "it was cancelled", errors.Is(<-done, context.Canceled), true)
		Check(t, w.Close())
	}
}

func TestAFailingStepEndsTheStream(t *testing.T) {
	refusal, calls := errors.New("no more"), 0
	input := sourcetest.Text(strings.Repeat("1,2\n", 100))
	err := stream(t.Context(), source.Options{Threads: 4, ChunkSize: 1}, input, func(*source.Batch) error {
		calls++
		return refusal
	})
	Equal(t, "the error", errors.Is(err, refusal), true)
	Equal(t, "the calls", calls, 1)
}
