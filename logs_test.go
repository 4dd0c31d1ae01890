package rarebit_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/rarebit"
	. "example.com/rarebit/internal/testkit"
)

var firstDay = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// Two Windows status codes, which are one float32.
const wrongPassword, lockedOut = 3221225578, 3221225579

// connections invents records a minute apart, of which every tenth is an attack. They have categories, heavy tails,
// missing values, large integers and texts that spell numbers.
func connections(n int, seed uint64) []rarebit.Record {
	random := rand.New(rand.NewPCG(seed, 1))
	records := make([]rarebit.Record, n)
	for i := range records {
		label, shift := "normal", 0.0
		if i%10 == 0 {
			label, shift = "scan", 1.5
		}
		r := rarebit.Record{
			"time":         firstDay.Add(time.Duration(i) * time.Minute).Format(time.RFC3339),
			"proto":        []string{"tcp", "udp", "icmp"}[random.IntN(2+int(shift))],
			"port":         []int{22, 53, 443, 1024 + i}[random.IntN(4)],
			"flags":        []string{"02", "2", "1b"}[random.IntN(3)],
			"status":       []int64{0, wrongPassword, lockedOut}[random.IntN(2+int(shift))],
			"counter":      5e9 + float64(random.Int64N(100)) + 20.5*shift,
			"flow.bytes":   math.Round(math.Exp(5 + 2*shift + 2*random.NormFloat64())),
			"flow.seconds": math.Round(100*(shift+random.NormFloat64())) / 100,
			"ok":           random.Float64() > 0.2+shift/4,
			"label":        label,
		}
		if random.IntN(5) == 0 {
			delete(r, "flow.seconds")
		}
		records[i] = r
	}
	return records
}

// withSurprises gives the records values and gaps that training never sees.
func withSurprises(records []rarebit.Record) []rarebit.Record {
	names := []string{"proto", "port", "flow.bytes", "flow.seconds", "status", "flags"}
	values := []any{"sctp", 9, 1e300, -40, int64(lockedOut + 1), "002"}
	for i, r := range records {
		k := i % len(names)
		r[names[k]] = values[k]
		if i/len(names)%2 == 0 {
			delete(r, names[k])
		}
	}
	return records
}

func jsonLines(t *testing.T, records []rarebit.Record) string {
	t.Helper()
	var text bytes.Buffer
	for _, r := range records {
		Check(t, json.NewEncoder(&text).Encode(r))
	}
	return text.String()
}

func commaSeparated(t *testing.T, records []rarebit.Record) string {
	t.Helper()
	names := strings.Fields("time proto port flags status counter flow.bytes flow.seconds ok label")
	rows := [][]string{names}
	for _, r := range records {
		row := make([]string, len(names))
		for c, name := range names {
			if r[name] != nil {
				row[c] = fmt.Sprint(r[name])
			}
		}
		rows = append(rows, row)
	}
	var text strings.Builder
	Check(t, csv.NewWriter(&text).WriteAll(rows))
	return text.String()
}

// indexed invents LIBSVM records, as maps and as text. Every other one is an attack.
func indexed(n int) (records []rarebit.Record, text string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		r := rarebit.Record{}
		text += fmt.Sprint(i % 2)
		for _, index := range random.Perm(30 + 5*(i%2))[:6] {
			r[fmt.Sprint(index)] = 1 + i%3
			text += fmt.Sprint(" ", index, ":", 1+i%3)
		}
		records = append(records, r)
		text += "\n"
	}
	return records, text
}

func trainOn(t *testing.T, records []rarebit.Record, o rarebit.Options) (*rarebit.Detector, *rarebit.Report) {
	t.Helper()
	d, report, err := rarebit.TrainOn(t.Context(), rarebit.FromRecords(records), o)
	Check(t, err)
	return d, report
}

func fileOf(t *testing.T, d *rarebit.Detector) []byte {
	t.Helper()
	var file bytes.Buffer
	Must(d.WriteTo(&file))(t)
	return file.Bytes()
}
