package clock

import (
	"math"
	"strconv"
	"strings"
	"time"

	"example.com/rarebit/internal/cell"
)

// Unit is what the numbers of a clock count.
type Unit string

// The units. A clock of dates has none.
const (
	Seconds      Unit = "s" // since 1970, like the next three
	Milliseconds Unit = "ms"
	Microseconds Unit = "us"
	Nanoseconds  Unit = "ns"
	FileTime     Unit = "filetime" // Windows' tenths of a microsecond since 1601
	Compact      Unit = "compact"  // 20170713140500
	Count        Unit = "count"    // anything since an unknown start, which gives an order and no dates
)

// epochUnits are in the order of their digits beyond the seconds, by threes.
var epochUnits = [...]Unit{Seconds, Milliseconds, Microseconds, Nanoseconds}

// number is whole + billionths/10^9.
type number struct{ whole, billionths int64 }

// numberOf takes a value apart. ok is false if it is no number, or too large.
func numberOf(v cell.Value) (n number, ok bool) {
	if v.Kind == cell.Integer {
		return number{whole: v.Int()}, true
	}
	x := v.Float()
	if !(math.Abs(x) < math.MaxInt64) {
		return number{}, false
	}
	if v.Kind == cell.Real && x >= 1e8 { // float64 holds such seconds to the microsecond
		whole, fraction := math.Modf(x)
		return number{int64(whole), 1000 * int64(math.Round(fraction*1e6))}, true
	}
	text := v.Text()
	if v.Kind != cell.Numeral || strings.ContainsAny(text, "eExX,") {
		text = v.Unspelled().String()
	}
	whole, fraction, _ := strings.Cut(text, ".")
	n.whole, _ = strconv.ParseInt(whole, 10, 64)
	if strings.Contains(fraction, "e") {
		return number{whole: int64(x)}, true
	}
	n.billionths = (&cursor{text: fraction}).nanoseconds()
	if x < 0 {
		n.billionths = -n.billionths
	}
	return n, true
}

// scaled returns n × scale, where scale is a power of ten up to 10^9.
func (n number) scaled(scale int64) int64 { return n.whole*scale + n.billionths/(1e9/scale) }

// The seconds that an epoch time may have: from 1989 to 2096. They span less than a factor of ten, so the leading
// digits of a number give them in any unit, and also if zeros were lost from the fraction.
const firstEpoch, lastEpoch = 6e8, 4e9

// epoch reads n by its leading digits, and counts the digits after the seconds.
func (n number) epoch() (at int64, extraDigits int, ok bool) {
	for extra, power := range powersOfTen {
		if n.whole < lastEpoch*power {
			return n.scaled(1e9 / power), extra, n.whole >= firstEpoch*power
		}
	}
	return 0, 0, false
}

func (n number) fileTime() (at int64, ok bool) {
	const from1601 = 116_444_736_000_000_000
	return 100 * (n.whole - from1601), n.whole >= 125e15 && n.whole < 145e15
}

func (n number) compact() (at int64, ok bool) {
	if n.whole < 1990e10 || n.whole >= 2100e10 || n.billionths != 0 {
		return 0, false
	}
	part := func(power int64) int { return int(n.whole / power % 100) }
	day := midnight(int(n.whole/1e10), part(1e8), part(1e6))
	hour, minute, second := part(1e4), part(1e2), part(1)
	return day + int64(3600*hour+60*minute+second)*int64(time.Second), day != NoTime && hour < 24 && minute < 60 && second < 60
}

// span is a count of times, and their range.
type span struct {
	count       int
	first, last int64
}

func (s *span) add(at int64) { s.join(span{count: 1, first: at, last: at}) }

func (s *span) join(other span) {
	switch {
	case s.count == 0:
		*s = other
	case other.count > 0:
		*s = span{count: s.count + other.count, first: min(s.first, other.first), last: max(s.last, other.last)}
	}
}

// numberSurvey is how the numbers of a column read in each unit.
type numberSurvey struct {
	count              int
	largest            int64                  // in size
	epochs             [len(powersOfTen)]span // by their digits after the seconds
	fileTimes, compact int
	rounded            bool // some were written like 1.59253E+15
}

func (s *numberSurvey) add(v cell.Value) {
	n, ok := numberOf(v)
	if !ok {
		return
	}
	s.count++
	s.largest = max(s.largest, n.whole, -n.whole)
	if at, extra, ok := n.epoch(); ok {
		s.epochs[extra].add(at)
		exponent := strings.IndexAny(v.Text(), "eE")
		s.rounded = s.rounded || exponent >= 0 && exponent < len("1.234567890")
	}
	if _, ok := n.fileTime(); ok {
		s.fileTimes++
	}
	if _, ok := n.compact(); ok {
		s.compact++
	}
}

func (s *numberSurvey) join(other *numberSurvey) {
	s.count += other.count
	s.largest = max(s.largest, other.largest)
	for extra := range s.epochs {
		s.epochs[extra].join(other.epochs[extra])
	}
	s.fileTimes += other.fileTimes
	s.compact += other.compact
	s.rounded = s.rounded || other.rounded
}

// style chooses one unit for all the numbers, and counts those that are no dates in it.
//
// Numbers of another length than the commonest are dates too if they all lie near those: a log may have been
// joined from two exporters, or have lost zeros. A count that grows through many lengths does not.
func (s *numberSurvey) style() (style Style, undated int) {
	const year = int64(365 * 24 * time.Hour)
	switch {
	case 2*s.fileTimes > s.count:
		return Style{Unit: FileTime}, s.count - s.fileTimes
	case 2*s.compact > s.count:
		return Style{Unit: Compact}, s.count - s.compact
	}
	usual := 0
	for extra := 0; extra < len(s.epochs); extra += 3 {
		if s.epochs[extra].count > s.epochs[usual].count {
			usual = extra
		}
	}
	main := s.epochs[usual]
	style = Style{Unit: epochUnits[usual/3]}
	undated = s.count - main.count
	if main.count == 0 || main.last-main.first > 20*year {
		return style, undated
	}
	for extra, other := range s.epochs {
		if extra != usual && other.count > 0 && other.first > main.first-year && other.last < main.last+year {
			style.OtherLengths |= 1 << extra
			style.LostDigits = style.LostDigits || extra%3 != 0
			undated -= other.count
		}
	}
	return style, undated
}

// countScale returns the largest power of 1000, up to limit, by which all the numbers can be multiplied.
func (s *numberSurvey) countScale(limit int64) int64 {
	scale := limit
	for scale > 1 && s.largest >= math.MaxInt64/scale {
		scale /= 1000
	}
	return scale
}

// timeOfNumber returns where a number lies on the time line, or NoTime.
func (s *Style) timeOfNumber(v cell.Value) int64 {
	n, ok := numberOf(v)
	if !ok {
		return NoTime
	}
	var at int64
	switch s.Unit {
	case Count:
		at, ok = n.scaled(s.Scale), max(n.whole, -n.whole) < math.MaxInt64/s.Scale || s.Scale == 1
	case FileTime:
		at, ok = n.fileTime()
	case Compact:
		at, ok = n.compact()
	default:
		var extra int
		at, extra, ok = n.epoch()
		ok = ok && (extra%3 == 0 && epochUnits[extra/3] == s.Unit || s.OtherLengths>>extra&1 != 0)
	}
	if !ok {
		return NoTime
	}
	return at
}

// ParseNumber reads a number that a user typed as a time on a clock of this style: in its unit, or any that gives a date.
func (s *Style) ParseNumber(text string) (at int64, ok bool) {
	v := cell.Parse(text)
	style := *s
	if style.Unit != Count {
		var survey numberSurvey
		survey.add(v)
		style, _ = survey.style()
	}
	at = style.timeOfNumber(v)
	return at, at != NoTime
}
