package clock

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/fault"
)

// Order is which comes first in a date such as 03/07/2017.
type Order string

// The orders. A clock without such dates has none.
const (
	DayFirst   Order = "day/month"
	MonthFirst Order = "month/day"
)

// Style is all that was decided about a clock. With it, each value is read on its own.
type Style struct {
	Unit         Unit   `json:"unit,omitempty"`
	Scale        int64  `json:"scale,omitempty"`         // what a Count is multiplied by
	OtherLengths uint16 `json:"other_lengths,omitempty"` // bit k is set if epoch times with k digits after the seconds occur too
	LostDigits   bool   `json:"lost_digits,omitempty"`   // so all times are cut to whole seconds
	Order        Order  `json:"order,omitempty"`
	OrderGuessed bool   `json:"order_guessed,omitempty"` // both fit, and sort the records alike
	NoYear       bool   `json:"no_year,omitempty"`       // the dates are taken to lie in one year
}

// Survey gathers what the values of a column show, so that its Style rests on all of them. The zero value is ready.
type Survey struct {
	parser  Parser
	traits  trait
	dates   span              // of the values that are written as dates
	days    map[[2]int64]bool // each day whose order is open, read both ways
	numbers numberSurvey
	example string // the first value that is neither
}

const day = int64(24 * time.Hour)

func (p *Parser) stampOf(v cell.Value) (s Stamp, ok bool) {
	switch v.Kind {
	case cell.Time:
		return Stamp{at: v.Int(), swapped: v.Int(), traits: sureHour}, true
	case cell.LocalTime:
		return Stamp{at: v.Int(), swapped: v.Int(), traits: bareHour}, true
	case cell.Date:
		return p.Parse(v.Text())
	}
	return Stamp{}, false
}

// Add takes in one value.
func (s *Survey) Add(v cell.Value) {
	if v.IsNumber() {
		s.numbers.add(v)
		return
	}
	stamp, ok := s.parser.stampOf(v)
	if !ok {
		if s.example == "" {
			s.example = v.String()
		}
		return
	}
	s.traits |= stamp.traits
	s.dates.add(stamp.at)
	if s.traits&dayMonth != 0 && s.traits&(notDayFirst|notMonthFirst) == 0 {
		if s.days == nil {
			s.days = map[[2]int64]bool{}
		}
		s.days[[2]int64{stamp.at / day, stamp.swapped / day}] = true
	}
}

// Join takes in what another survey found.
func (s *Survey) Join(other *Survey) {
	s.traits |= other.traits
	s.dates.join(other.dates)
	s.numbers.join(&other.numbers)
	s.example = cmp.Or(s.example, other.example)
	if s.days == nil {
		s.days = map[[2]int64]bool{}
	}
	maps.Copy(s.days, other.days)
}

// Dated counts the values that are dates. Numbers count, if they read as epoch times, only with epochs set.
func (s *Survey) Dated(epochs bool) int {
	count := s.dates.count
	if s.traits&timeOnly != 0 {
		return 0
	}
	if epochs {
		_, undated := s.numbers.style()
		count += s.numbers.count - undated
	}
	return count
}

// HasHours reports whether the dates come with a time of day.
func (s *Survey) HasHours() bool { return s.traits&dateOnly == 0 || s.traits&(bareHour|sureHour) != 0 }

// IsTimeOfDay reports whether there are times of day without a date.
func (s *Survey) IsTimeOfDay() bool { return s.traits&timeOnly != 0 }

// Settle decides how to read the column. What its values leave open is taken from the style of an earlier log,
// which may be zero. If any number is no date, a column that the user named is a Count.
// Settle refuses where an order would be a guess.
func (s *Survey) Settle(earlier Style, named bool) (Style, error) {
	style := s.settleUnit(earlier, named)
	style.NoYear = s.traits&noYear != 0
	switch {
	case s.dates.count+s.numbers.count == 0:
		return style, fault.Errorf("%q is not a time in a known spelling; give {TimeFormat}, such as '%%d.%%m.%%Y %%H:%%M'", s.example)
	case s.IsTimeOfDay():
		return style, fault.Errorf("it has times of day but no dates; name a column that has dates with {Time}")
	case s.numbers.rounded && style.Unit != Count:
		return style, fault.Errorf("its epoch times were rounded to a few digits, as a spreadsheet does, so their order is lost; " +
			"export them whole")
	case style.NoYear && s.dates.last-s.dates.first > 183*day:
		return style, fault.Errorf("its dates have no year and may cross New Year; add the year")
	case s.traits&dayMonth != 0:
		return s.settleOrder(style, earlier)
	}
	return style, nil
}

func (s *Survey) settleUnit(earlier Style, named bool) Style {
	if s.numbers.count == 0 {
		return Style{}
	}
	style, undated := s.numbers.style()
	if s.dates.count > 0 {
		return style
	}
	if earlier.Unit == Count {
		return Style{Unit: Count, Scale: s.numbers.countScale(earlier.Scale)}
	}
	if 10*undated > s.numbers.count || named && undated > 0 {
		return Style{Unit: Count, Scale: s.numbers.countScale(1e9)}
	}
	return style
}

// settleOrder chooses between day/month and month/day.
func (s *Survey) settleOrder(style, earlier Style) (Style, error) {
	switch s.traits & (notDayFirst | notMonthFirst) {
	case notMonthFirst:
		style.Order = DayFirst
		return style, nil
	case notDayFirst:
		style.Order = MonthFirst
		return style, nil
	case notDayFirst | notMonthFirst:
		return style, fault.Errorf("some dates have the day first and others the month; spell them one way")
	}
	if earlier.Order != "" && !earlier.OrderGuessed {
		style.Order = earlier.Order
		return style, nil
	}
	days := slices.SortedFunc(maps.Keys(s.days), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	if !slices.IsSortedFunc(days, func(a, b [2]int64) int { return cmp.Compare(a[1], b[1]) }) {
		return style, fault.Errorf("its dates fit both day/month and month/day, which order the records differently; " +
			"give {TimeFormat}, such as '%%d/%%m/%%Y %%H:%%M'")
	}
	style.Order = DayFirst
	style.OrderGuessed = true
	first, last := days[0], days[len(days)-1]
	if last[1]-first[1] < last[0]-first[0] { // it spans less time
		style.Order = MonthFirst
	}
	return style, nil
}

// Reader places values on the time line. Use one for each goroutine.
type Reader struct {
	Style
	parser Parser
}

// Time returns the time of a value, or NoTime. For a time of day alone, it is the time since midnight.
func (r *Reader) Time(v cell.Value) int64 {
	at := int64(NoTime)
	if v.IsNumber() {
		at = r.timeOfNumber(v)
	} else if stamp, ok := r.parser.stampOf(v); ok {
		at = stamp.at
		if r.Order == MonthFirst {
			at = stamp.swapped
		}
	}
	if r.LostDigits && at != NoTime {
		at -= at % int64(time.Second)
	}
	return at
}
