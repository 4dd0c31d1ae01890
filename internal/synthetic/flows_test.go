package synthetic_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strconv"
	"testing"
	"time"

	"example.com/rarebit/internal/synthetic"
	. "example.com/rarebit/internal/testkit"
)

type flow struct {
	at      time.Time
	numbers map[string]float64
	label   string
}

func logText(t *testing.T, records int, seed uint64) []byte {
	t.Helper()
	var text bytes.Buffer
	Check(t, synthetic.Write(&text, records, seed))
	return text.Bytes()
}

// flows reads a log with the standard library, which also requires that all lines have the header's width.
func flows(t *testing.T, records int) []flow {
	t.Helper()
	lines := Must(csv.NewReader(bytes.NewReader(logText(t, records, 1))).ReadAll())(t)
	header := lines[0]
	last := len(header) - 1
	var list []flow
	for _, cells := range lines[1:] {
		f := flow{at: Must(time.Parse(time.RFC3339, cells[0]))(t), numbers: map[string]float64{}, label: cells[last]}
		for j := 1; j < last; j++ {
			x, err := strconv.ParseFloat(cells[j], 64)
			if err != nil || !(x >= 0 && x <= math.MaxFloat64) {
				t.Fatalf("%s is %q", header[j], cells[j])
			}
			f.numbers[header[j]] = x
		}
		list = append(list, f)
	}
	return list
}

func TestFlowsSpanTheDaysInOrder(t *testing.T) {
	for _, records := range []int{0, 1, 1400} {
		list := flows(t, records)
		Equal(t, "records", len(list), records)
		previous := synthetic.Start
		for i, f := range list {
			Equal(t, "a flow is out of order", f.at.Before(previous), false)
			previous = f.at
			if records == 1400 {
				Equal(t, "the day of a flow", int(f.at.Sub(synthetic.Start).Hours()/24), i/100)
			}
		}
	}
}

func TestColumnsAgreeWithTheirNames(t *testing.T) {
	for _, f := range flows(t, 1000) {
		n := f.numbers
		const rounding = 5e-5 // cells have four decimals
		packets := n["packets_out"] + n["packets_in"]
		Near(t, "bytes_out", n["bytes_out"], n["packets_out"]*n["packet_size_out"], 0.5+rounding*packets)
		Near(t, "bytes_in", n["bytes_in"], n["packets_in"]*n["packet_size_in"], 0.5+rounding*packets)
		Near(t, "out_in_ratio", n["out_in_ratio"], n["bytes_out"]/(n["bytes_in"]+1), 2*rounding)
		Near(t, "gap_mean", n["gap_mean"], n["duration"]/packets, 2*rounding)
		Equal(t, "packets in have a size", n["packet_size_in"] > 0, n["packets_in"] > 0)
		Equal(t, "a flow ends by a reset or else by FIN", n["rst_count"] == 1, n["fin_count"] == 0)
		Equal(t, "entropy fits a byte", n["payload_entropy"] <= 8, true)
		Equal(t, "hosts are at most the flows", n["hosts_last_minute"] <= n["flows_last_minute"], true)
		Equal(t, "ports are at most the flows", n["ports_last_minute"] <= n["flows_last_minute"], true)
	}
}

func TestAttacksAreRareAndOneFamilyIsNewInTheTestDays(t *testing.T) {
	earlier := map[string]int{}
	later := map[string]int{}
	for _, f := range flows(t, 14_000) {
		if f.at.Before(synthetic.TestStart) {
			earlier[f.label]++
		} else {
			later[f.label]++
		}
	}
	// The tolerances are four standard deviations of a count.
	Near(t, "the attacks in 9,000 earlier flows", 9000-earlier["normal"], 0.024*9000, 58)
	Equal(t, "earlier command-and-control", earlier["command-and-control"], 0)
	Near(t, "later command-and-control", later["command-and-control"], 0.006*5000, 22)
	Equal(t, "the labels of the test days", len(later), 6)
}

func TestTheSeedFixesTheLog(t *testing.T) {
	Equal(t, "the same seed gives the same log", bytes.Equal(logText(t, 50, 1), logText(t, 50, 1)), true)
	Equal(t, "another seed gives the same log", bytes.Equal(logText(t, 50, 1), logText(t, 50, 2)), false)
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	Check(t, reader.Close())
	for _, records := range []int{1, 5000} { // within the buffer, and beyond it
		err := synthetic.Write(writer, records, 1)
		Equal(t, "the error is the writer's", errors.Is(err, io.ErrClosedPipe), true)
	}
}
