package records_test

import (
	"encoding/json"
	"math"
	"net"
	"net/netip"
	"testing"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/records"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

type (
	record = map[string]any
	port   uint16
	proto  string
)

func read(t *testing.T, o source.Options, all ...record) *sourcetest.Log {
	t.Helper()
	return Must(sourcetest.Read(t, o, records.Input(all)))(t)
}

func TestGoValues(t *testing.T) {
	noon := time.Date(2017, 7, 13, 14, 0, 0, 1, time.FixedZone("", 7200))
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "_"}, {(*int)(nil), "_"}, {math.NaN(), "_"}, {time.Time{}, "_"}, {netip.Addr{}, "_"}, {[]string{}, "_"},
		{true, "1"}, {false, "0"}, {port(80), "80"}, {new(7), "7"}, {float32(0.1), "0.1"}, {0.1, "0.1"},
		{1<<24 + 1, "16777217"}, {float64(1<<24 + 1), "16777217"}, {uint64(math.MaxUint64), "18446744073709551615"},
		{json.Number("1.10"), "1.1"}, {"1.10", "#1.10"}, {proto("tcp"), "'tcp'"}, {[]byte("udp"), "'udp'"},
		{1500 * time.Millisecond, "1.5"}, {noon, "@2017-07-13T12:00:00.000000001Z"}, {&noon, "@2017-07-13T12:00:00.000000001Z"},
		{netip.MustParseAddr("::ffff:192.0.2.1"), "'192.0.2.1'"}, {net.IPv4(192, 0, 2, 1), "'192.0.2.1'"},
		{net.HardwareAddr("\x00\x01\x02\x03\x04\xff"), "'00:01:02:03:04:ff'"},
		{[]int{80}, "80"}, {[2]int{80, 443}, "[80,443]"}, {[]any{"a", nil, true}, "[a,,true]"}, {[]record{{"b": 1}}, `'{"b":1}'`},
	} {
		Equal(t, "the log", read(t, source.Options{}, record{"a": c.value}).String(), "a|"+c.want)
	}
}

func TestAValueThatCannotBeReadSpoilsOnlyItsRecord(t *testing.T) {
	cycle := record{}
	cycle["a"] = cycle
	for want, value := range map[string]any{
		`record 2: column "a": a chan int cannot be scored`:   make(chan int),
		`record 2: column "a": the year 9999 is out of range`: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		"record 2: the record is nested over the limit":       cycle,
	} {
		log := read(t, source.Options{}, record{"a": 1}, record{"a": value}, record{"a": 3})
		Equal(t, "the log", log.String(), "a|1|3|bad 2")
		Fails(t, log.Bad[0], want)
	}
}

func TestKeysBecomeColumnsInTheOrderOfTheirNames(t *testing.T) {
	log := read(t, source.Options{}, record{"z": 1, "flow": map[string]int{"b": 2, "a": 3}}, record{"m": 4})
	Equal(t, "the log", log.String(), "flow.a flow.b z m|3 2 1 _|_ _ _ 4")
}

func TestColumnsThatAnOptionNamesAreReadBesideTheFeatures(t *testing.T) {
	host := []string{"host"}
	for name, o := range map[string]source.Options{
		"Also":     {Also: host},
		"Precise":  {Precise: host},
		"Verbatim": {Verbatim: host},
		"Time":     {Time: "host"},
		"Where":    {Where: []source.Condition{{Column: "host", Values: []string{"x"}}}},
	} {
		o.Features, o.OnlyFeatures = []cell.Field{{Name: "a"}}, true
		Equal(t, "with "+name+", the records", read(t, o, record{"a": 1, "host": "x", "other": 2}).String(), "a host|1 'x'")
		csv := Must(sourcetest.Read(t, o, sourcetest.Text("a,host,other\n1,x,2\n")))(t)
		Equal(t, "with "+name+", their CSV", csv.String(), "a host|1 'x'")
	}
}

func TestAReaderKeepsNothingAndAllocatesNothing(t *testing.T) {
	o := source.Options{Features: []cell.Field{{Name: "Dst Port"}, {Name: "f.proto"}}, OnlyFeatures: true}
	reader := records.NewReader(source.NewPlanner(&o))
	for want, r := range map[string]record{
		"80 'tcp'":        {"Dst Port": 80, "f.proto": "tcp", "other": 1},
		"1099511627776 _": {"dst_port": 1 << 40},
		"_ 'udp'":         {"f": record{"proto": "udp"}},
	} {
		request := []record{r}
		var log sourcetest.Log
		log.Add(Must(reader.Read(request, 5))(t))
		Equal(t, "the log", log.String(), "Dst Port f.proto|"+want)
		Equal(t, "the line", log.Records[0].Line, 5)
		allocations := testing.AllocsPerRun(5, func() { _, _ = reader.Read(request, 1) })
		if !Race {
			Equal(t, "allocations for "+want, allocations, 0)
		}
	}
}
