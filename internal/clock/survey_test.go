package clock

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/rarebit/internal/cell"
	. "example.com/rarebit/internal/testkit"
)

// valuesOf reads texts between bars as a reader would in a clock's column.
func valuesOf(column string) (values []cell.Value) {
	for text := range strings.SplitSeq(column, "|") {
		stamp, isStamp := new(Parser).Parse(text)
		instant, isInstant := stamp.Instant()
		switch {
		case isStamp && isInstant:
			values = append(values, instant)
		case isStamp:
			values = append(values, cell.Spelled(cell.Date, text))
		default:
			values = append(values, cell.Parse(text))
		}
	}
	return values
}

func surveyOf(values []cell.Value) *Survey {
	s := new(Survey)
	for _, v := range values {
		s.Add(v)
	}
	return s
}

func timesOf(style Style, values []cell.Value) (times []int64) {
	r := Reader{Style: style}
	for _, v := range values {
		times = append(times, r.Time(v))
	}
	return times
}

func spell(times []int64) string {
	var texts []string
	for _, at := range times {
		text := time.Unix(0, at).UTC().Format("01-02 15:04:05.999999999")
		if at == NoTime {
			text = "none"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "|")
}

func TestAColumnHasOneStyle(t *testing.T) {
	for _, c := range []struct {
		column, want   string
		earlier, style Style
	}{
		{column: "1499954700.25||x", want: "07-13 14:05:00.25|none|none", style: Style{Unit: Seconds}},
		{column: "1499954700001", want: "07-13 14:05:00.001", style: Style{Unit: Milliseconds}},
		{column: "1499954700000001", want: "07-13 14:05:00.000001", style: Style{Unit: Microseconds}},
		{column: "1499954700000000001", want: "07-13 14:05:00.000000001", style: Style{Unit: Nanoseconds}},
		{column: "131444283000000001", want: "07-13 14:05:00.0000001", style: Style{Unit: FileTime}},
		{column: "20170713140500", want: "07-13 14:05:00", style: Style{Unit: Compact}},
		{column: "1499954700|1499954701500", want: "07-13 14:05:00|07-13 14:05:01.5", style: Style{Unit: Seconds, OtherLengths: 1 << 3}},
		{
			column: "1499954700900000|14999547015000", want: "07-13 14:05:00|07-13 14:05:01",
			style: Style{Unit: Microseconds, OtherLengths: 1 << 4, LostDigits: true},
		},
		{column: "0.5|61", want: "01-01 00:00:00.5|01-01 00:01:01", style: Style{Unit: Count, Scale: 1e9}},
		{column: "03/07/2017|03/14/2017", want: "03-07 00:00:00|03-14 00:00:00", style: Style{Order: MonthFirst}},
		{column: "03/07/2017|14/07/2017", want: "07-03 00:00:00|07-14 00:00:00", style: Style{Order: DayFirst}},
		{column: "7/3/2017|7/4/2017", want: "07-03 00:00:00|07-04 00:00:00", style: Style{Order: MonthFirst, OrderGuessed: true}},
		{column: "3/7/2017|4/7/2017", want: "07-03 00:00:00|07-04 00:00:00", style: Style{Order: DayFirst, OrderGuessed: true}},
		{
			column: "3/7/2017|4/6/2017", want: "07-03 00:00:00|06-04 00:00:00",
			earlier: Style{Order: DayFirst}, style: Style{Order: DayFirst},
		},
		{column: "7/13/2017", want: "07-13 00:00:00", earlier: Style{Order: DayFirst}, style: Style{Order: MonthFirst}},
		{column: "1000000000", want: "01-01 00:00:01", earlier: Style{Unit: Count, Scale: 1}, style: Style{Unit: Count, Scale: 1}},
		{column: "Jul 13 14:05:00", want: "07-13 14:05:00", style: Style{NoYear: true}},
	} {
		values := valuesOf(c.column)
		style := Must(surveyOf(values).Settle(c.earlier, false))(t)
		Equal(t, "the style of "+c.column, style, c.style)
		Equal(t, c.column, spell(timesOf(style, values)), c.want)
	}
}

func TestAGuessIsRefused(t *testing.T) {
	for column, want := range map[string]string{
		"03/07/2017|04/06/2017":          "order the records differently; give Options.TimeFormat",
		"13/07/2017|07/14/2017":          "spell them one way",
		"noon":                           `"noon" is not a time in a known spelling`,
		"14:05|14:06":                    "times of day but no dates",
		"Dec 31 23:59:00|Jan 1 00:01:00": "may cross New Year",
	} {
		_, err := surveyOf(valuesOf(column)).Settle(Style{}, false)
		Fails(t, err, want)
	}
	_, err := surveyOf([]cell.Value{cell.Spelled(cell.Numeral, "1.49995E+15")}).Settle(Style{}, false)
	Fails(t, err, "rounded to a few digits")
}

func TestANamedColumnWithAnyUndatedNumberIsACount(t *testing.T) {
	s := surveyOf(valuesOf(strings.Repeat("1499954700|", 20) + "5"))
	Equal(t, "found", Must(s.Settle(Style{}, false))(t).Unit, Seconds)
	Equal(t, "named", Must(s.Settle(Style{}, true))(t).Unit, Count)
	Equal(t, "dated, with and without epochs", [2]int{s.Dated(true), s.Dated(false)}, [2]int{20, 0})
}

func TestATwelveHourClockIsRefused(t *testing.T) {
	for column, refused := range map[string]bool{
		"13/7/2017 9:30|13/7/2017 12:59|13/7/2017 1:00":          true,
		"2017-07-13 12:59|2017-07-13 01:00":                      true,
		"13/7/2017 9:30|13/7/2017 12:59|13/7/2017 13:00":         false,
		"13/7/2017 9:30 AM|13/7/2017 12:59 PM|13/7/2017 1:00 PM": false,
		"13/7/2017 6:30|13/7/2017 7:30|13/7/2017 8:30":           false,
	} {
		values := valuesOf(column)
		s := surveyOf(values)
		err := s.CheckHours(timesOf(Must(s.Settle(Style{}, false))(t), values))
		Equal(t, column+" is refused", err != nil, refused)
		Equal(t, column+" has hours", s.HasHours(), true)
	}
	Equal(t, "days have hours", surveyOf(valuesOf("2017-07-13")).HasHours(), false)
}

func TestSpanPassesOverMissingTimes(t *testing.T) {
	Equal(t, "a span", fmt.Sprint(Span([]int64{NoTime, 5, -3, NoTime, 4})), "-3 5")
	Equal(t, "none", fmt.Sprint(Span([]int64{NoTime})), fmt.Sprint(int64(NoTime), int64(NoTime)))
}

func TestATypedNumberMayHaveAnyUnitButOnACount(t *testing.T) {
	dates, count := Style{Unit: Nanoseconds}, Style{Unit: Count, Scale: 1000}
	Equal(t, "milliseconds", fmt.Sprint(dates.ParseNumber("1499954700250")), "1499954700250000000 true")
	Equal(t, "a count", fmt.Sprint(count.ParseNumber("-2.5")), "-2500 true")
	_, ok := dates.ParseNumber("12")
	Equal(t, "12 is a date", ok, false)
}

// FuzzSurvey requires that a column's style is the same however it was shared out, and that a count keeps the order of its numbers.
func FuzzSurvey(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("1499954700.5|1499954701500|20170713140500", uint8(1))
	f.Add("03/07/2017 1:05|04/07/17|x", uint8(2))
	f.Add("-2.5|007|1e12|0.25", uint8(2))
	f.Fuzz(func(t *testing.T, column string, cut uint8) {
		values := valuesOf(column)
		style, err := surveyOf(values).Settle(Style{}, true)
		at := int(cut) % len(values)
		joined := surveyOf(values[:at])
		joined.Join(surveyOf(values[at:]))
		Equal(t, "the joined survey", fmt.Sprint(joined.Settle(Style{}, true)), fmt.Sprint(style, err))
		if err != nil || style.Unit != Count {
			return
		}
		times := timesOf(style, values)
		for k := 1; k < len(times); k++ {
			a, b := values[k-1].Float(), values[k].Float()
			reversed := a < b && times[k-1] > times[k] || a > b && times[k-1] < times[k]
			if reversed && times[k-1] != NoTime && times[k] != NoTime {
				t.Errorf("%v and %v lie at %d and %d", values[k-1], values[k], times[k-1], times[k])
			}
		}
	})
}
