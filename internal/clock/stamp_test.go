package clock

import (
	"math/rand/v2"
	"testing"
	"time"

	"example.com/rarebit/internal/cell"
	. "example.com/rarebit/internal/testkit"
)

// layouts can be read only one way. Each has the precision that it keeps.
var layouts = map[string]time.Duration{
	time.RFC3339Nano:                    time.Nanosecond,
	time.RFC1123Z:                       time.Second,
	"2006-01-02T15:04:05.000-0700":      time.Millisecond,
	"2006/01/02 15:04:05,000000 -07:00": time.Microsecond,
	"02/Jan/2006:15:04:05 -0700":        time.Second,
	"January 2, 2006 3:04 PM -07:00":    time.Minute,
	"Monday, 2 January 2006 15:04 -07":  time.Minute,
}

// checkLayouts has package time write an instant in a zone, and reads it back.
func checkLayouts(t *testing.T, p *Parser, at int64, zoneHours int) {
	t.Helper()
	for layout, precision := range layouts {
		want := time.Unix(0, at).Truncate(precision)
		text := want.In(time.FixedZone("", 3600*zoneHours)).Format(layout)
		stamp, ok := p.Parse(text)
		got, isInstant := stamp.Instant()
		if !ok || !isInstant || got != cell.Instant(cell.Time, want.UnixNano()) {
			t.Fatalf("%q is %v (%t, %t), want %v", text, got, ok, isInstant, want.UTC())
		}
	}
}

func TestStampsAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var p Parser
	for range 2000 {
		checkLayouts(t, &p, random.Int64N(8e18)-4e18, random.IntN(25)-12)
	}
}

func TestWhatIsNoStamp(t *testing.T) {
	for _, text := range []string{
		"", "tcp", "1.2.10", "10.0.0.1", "192.168.1.1", "00:1b:44:11:3a:b7", "2017-02-29", "2017-13-01", "13/13/2017", "9999-12-31",
		"2017-07-13 24:00", "2017-07-13 14:60", "2017-07-13 14:5", "2017-07-13 14:05 CEST", "2017-07-13 14:05 PM", "1 2 2017", "1/2-2017",
	} {
		_, ok := new(Parser).Parse(text)
		Equal(t, text+" is a stamp", ok, false)
	}
}

func TestOnlyAWholeStampWithOneReadingIsAnInstant(t *testing.T) {
	for text, want := range map[string]cell.Kind{
		"2016-02-29T14:05:00Z": cell.Time, "2017-07-13 2:05 pm": cell.Time, "2017-07-13 14:05": cell.LocalTime,
		"2017-07-13": cell.None, "14:05": cell.None, "13/07/2017 14:05": cell.None, "Jul 13 14:05:00": cell.None,
	} {
		stamp, ok := new(Parser).Parse(text)
		v, _ := stamp.Instant()
		Equal(t, text+" is a stamp", ok, true)
		Equal(t, "the kind of "+text, v.Kind, want)
	}
}

func TestTypedDatesMustHaveOneReading(t *testing.T) {
	for text, want := range map[string]string{
		"2017-07-13":             "2017-07-13T00:00:00Z",
		"13/07/68":               "2068-07-13T00:00:00Z",
		"13/07/69":               "1969-07-13T00:00:00Z",
		"07/07/2017 12:30 AM":    "2017-07-07T00:30:00Z",
		"07/13/2017 12:30 PM":    "2017-07-13T12:30:00Z",
		"2017-07-13 05:30+05:30": "2017-07-13T00:00:00Z",
	} {
		at, ok := ParseDate(text)
		Equal(t, text+" is a date", ok, true)
		Equal(t, text, Format(at), want)
	}
	for _, text := range []string{"03/07/2017", "14:05", "Jul 13 14:05:00"} {
		_, ok := ParseDate(text)
		Equal(t, text+" is a date", ok, false)
	}
}

func TestAStampDoesNotDependOnTheOneBefore(t *testing.T) {
	for _, text := range []string{"2017-07-13 14:05", "2017-07-13", "2017-07-1314:05", "2017-07-130"} {
		checkAfter(t, "2017-07-13 09:00", text)
	}
}

func checkAfter(t *testing.T, earlier, text string) {
	t.Helper()
	want, wantOK := new(Parser).Parse(text)
	var p Parser
	p.Parse(earlier)
	got, ok := p.Parse(text)
	if ok != wantOK || ok && got != want {
		t.Errorf("after %q, %q is %v, %t; alone it is %v, %t", earlier, text, got, ok, want, wantOK)
	}
}

// FuzzStamp compares stamps with package time's, in both directions.
func FuzzStamp(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("2017-07-13 09:00", "2017-07-13T14:05:00.25+02:00", int64(1499954700e9), int8(2))
	f.Add("Jul 3 10:15:00", "Thu, 13 Jul 2017 2:05 pm GMT", int64(-1), int8(-5))
	f.Fuzz(func(t *testing.T, earlier, text string, at int64, zoneHours int8) {
		checkAfter(t, earlier, text)
		checkLayouts(t, new(Parser), at%8e18, int(zoneHours%13))
		want, err := time.Parse(time.RFC3339Nano, text)
		if err != nil || want.Year() < 1700 || want.Year() > 2250 || len(text) > 48 {
			return
		}
		got, ok := ParseDate(text)
		if !ok || got != want.UnixNano() {
			t.Errorf("%q is %s, %t; want %v", text, Format(got), ok, want.UTC())
		}
	})
}
