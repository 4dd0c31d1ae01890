package table

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// NoTime stands for a missing time. Times are nanoseconds since 1970, in UTC unless a zone is given.
const NoTime = math.MinInt64

// trait is something seen in the spelling of a time.
type trait uint16

const (
	dayMonth      trait = 1 << iota // 03/07/2017: the order is open
	notDayFirst                     // and this one shows it
	notMonthFirst                   //
	bareHour                        // an hour with no zone, AM or PM
	sureHour
	dateOnly
	timeOnly
	shortEpoch   // an integer of a length that no unit has
	roundedEpoch // 1.59253E+15
	relative     // a number that is too small for a date
	noYear
)

// stamp is a parsed time: with the day first, and with the month first.
type stamp struct {
	at, swapped int64
	traits      trait
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// cursor walks over a time's text.
type cursor struct {
	text string
	at   int
}

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *cursor) skip(char byte) bool {
	found := c.peek() == char
	if found {
		c.at++
	}
	return found
}

func (c *cursor) number(longest int) (value, digits int) {
	for rest := c.text[c.at:]; digits < min(longest, len(rest)) && isDigit(rest[digits]); digits++ {
		value = 10*value + int(rest[digits]-'0')
	}
	c.at += digits
	return value, digits
}

func (c *cursor) word() string {
	start := c.at
	for c.peek()|0x20-'a' < 26 {
		c.at++
	}
	return c.text[start:c.at]
}

func (c *cursor) spaces() {
	for c.skip(' ') || c.skip(',') {
	}
}

// nanoseconds reads the digits of a fraction of a second.
func (c *cursor) nanoseconds() int64 {
	value, digits := c.number(9)
	for isDigit(c.peek()) {
		c.at++
	}
	return int64(value) * powersOfTen[9-digits]
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

// datePart reads a number, or a month's name, for which digits is −1.
func (c *cursor) datePart() (value, digits int) {
	if isDigit(c.peek()) {
		return c.number(4)
	}
	word := c.word()
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month), -1
		}
	}
	return 0, 0
}

// midnight returns the start of a day, or NoTime if there is no such day.
func midnight(year, month, day int) int64 {
	if year < 1700 || year > 2250 || month < 1 || month > 12 || day < 1 || day > 31 {
		return NoTime
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if day > 28 && t.Day() != day {
		return NoTime
	}
	return t.UnixNano()
}

// date reads three parts in any usual order. It returns the day with the day first and with the month first.
func (c *cursor) date() (s stamp, ok bool) {
	var value, digits [3]int
	separator := byte(0)
	for i := range value {
		if i > 0 {
			if next := c.peek(); (next < ',' || next > '/') && next != ' ' || i == 2 && next != separator && digits[0] > 0 {
				return s, false
			}
			separator = c.peek()
			c.at++
			c.spaces()
		}
		before := c.at
		if value[i], digits[i] = c.datePart(); digits[i] == 0 || digits[i] == 3 {
			return s, false
		}
		if i == 2 && digits[0] < 0 && digits[2] <= 2 && c.peek() == ':' { // syslog's Jul 3 10:15:00
			c.at, value[2], digits[2], s.traits = before, 2000, 4, noYear
		}
	}
	named, year := min(digits[0], digits[1]) < 0, value[2]
	if digits[2] == 2 {
		year += 1900 + 100*min(1, max(0, 69-year))
	}
	switch {
	case digits[2] < 0 || separator == ' ' && !named:
		return s, false
	case digits[0] == 4:
		s.at = midnight(value[0], value[1], value[2])
	case digits[2] == 1 || digits[2] == 2 && separator == '.' && digits[0]+digits[1] < 4: // 1.2.10 is a version
		return s, false
	case digits[0] < 0:
		s.at = midnight(year, value[0], value[1])
	case digits[1] < 0:
		s.at = midnight(year, value[1], value[0])
	default:
		s = stamp{midnight(year, value[1], value[0]), midnight(year, value[0], value[1]), dayMonth}
		if s.at == NoTime {
			s.at, s.traits = s.swapped, dayMonth|notDayFirst
		} else if s.swapped == NoTime {
			s.swapped, s.traits = s.at, dayMonth|notMonthFirst
		}
		return s, s.at != NoTime
	}
	s.swapped = s.at
	return s, s.at != NoTime
}

// timeOfDay reads hours and minutes, and perhaps seconds, AM or PM, and a zone.
func (c *cursor) timeOfDay() (offset time.Duration, traits trait, ok bool) {
	hour, digits := c.number(2)
	if digits == 0 || !c.skip(':') {
		return 0, 0, false
	}
	minute, digits := c.number(2)
	second, traits := 0, bareHour
	if c.skip(':') {
		if second, _ = c.number(2); c.skip('.') || c.skip(',') {
			offset = time.Duration(c.nanoseconds())
		}
	}
	c.spaces()
	word := c.word()
	if pm := strings.EqualFold(word, "pm"); (pm || strings.EqualFold(word, "am")) && hour <= 12 {
		if hour, traits = hour%12, sureHour; pm {
			hour += 12
		}
		c.spaces()
		word = c.word()
	}
	if word != "" {
		traits = sureHour
	}
	if east := c.skip('+'); east || c.skip('-') {
		hours, _ := c.number(2)
		c.skip(':')
		minutes, _ := c.number(2)
		zone := time.Duration(60*hours+minutes) * time.Minute
		if traits = sureHour; east {
			zone = -zone
		}
		offset += zone
		c.spaces()
		c.word() // the zone's name
	}
	knownZone := word == "" || word == "Z" || word == "z" || word == "UTC" || word == "GMT"
	return offset + time.Duration(3600*hour+60*minute+second)*time.Second, traits, knownZone && digits == 2 && hour < 24 && minute < 60 && second <= 60
}

// parseStamp reads a date, a time of day, or both.
func parseStamp(text string) (stamp, bool) { return new(dateMemo).parse(text) }

// dateMemo remembers the last date that had its year first, as the next record's is mostly the same.
type dateMemo struct {
	text [len("2006-01-02")]byte
	day  stamp
}

func (m *dateMemo) parse(text string) (s stamp, ok bool) {
	const shortest, longest = len("1:05"), 48
	if len(text) < shortest || len(text) > longest || text[3] == '.' && isDigit(text[2]) {
		return s, false
	}
	c := cursor{text: text}
	if text[1] == ':' || text[2] == ':' {
		offset, traits, ok := c.timeOfDay()
		return stamp{int64(offset), int64(offset), traits | timeOnly}, ok && c.at == len(text)
	}
	if word := c.word(); word != "" {
		end := c.at
		c.at = 0
		for day := time.Sunday; day <= time.Saturday; day++ {
			if abbreviates(word, day.String()) {
				c.at = end
				c.spaces()
			}
		}
	}
	if ok = m.text[0] != 0 && strings.HasPrefix(text, string(m.text[:])); ok {
		s, c.at = m.day, len(m.text)
	} else if s, ok = c.date(); ok && c.at == len(m.text) && leadingDigits(text) == len("2006") {
		m.text, m.day = [len(m.text)]byte([]byte(text)), s
	}
	if !ok || c.at == len(text) {
		s.traits |= dateOnly
		return s, ok
	}
	_ = c.skip('T') || c.skip('t') || c.skip(':') || c.skip('-') || c.skip('_')
	c.spaces()
	offset, traits, ok := c.timeOfDay()
	return stamp{s.at + int64(offset), s.swapped + int64(offset), s.traits | traits}, ok && c.at == len(text)
}

func leadingDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// parseEpoch reads a number as a time since 1970, in any unit from seconds to nanoseconds. The leading
// digits are the seconds in all of them, which also holds if zeros were lost from the fraction.
// A number with no such reading is taken as seconds from an unknown start.
func parseEpoch(text string, value float64) (s stamp, ok bool) {
	whole := leadingDigits(text)
	if whole == 1 && value >= 1e9 && value < 1e19 { // it has an exponent
		if strings.IndexAny(text, "eE") < len("1.234567890") {
			s.traits = roundedEpoch
		}
		text = strconv.FormatFloat(value, 'f', -1, 64)
		whole = leadingDigits(text)
	}
	c, secondDigits := cursor{text: text}, 10
	if whole == len("20060102150405") && whole == len(text) {
		if t, err := time.Parse("20060102150405", text); err == nil && t.Year() >= 1990 && t.Year() < 2100 {
			return stamp{t.UnixNano(), t.UnixNano(), sureHour}, true
		}
	}
	if whole == 18 && value >= 125e15 && value < 145e15 {
		ticks, _ := strconv.ParseInt(text[:whole], 10, 64)
		const from1601 = 116_444_736_000_000_000 // Windows counts tenths of a microsecond from then
		return stamp{100 * (ticks - from1601), 100 * (ticks - from1601), 0}, true
	}
	if c.peek() >= '6' { // from 1989 to 2001
		secondDigits = 9
	}
	if whole < secondDigits || whole > secondDigits+9 || c.peek() == '0' || secondDigits == 10 && c.peek() > '3' {
		at := int64(value * 1e9)
		return stamp{at, at, relative}, math.Abs(value) < 9e9
	}
	seconds, _ := c.number(secondDigits)
	s.at = int64(seconds)*1e9 + c.nanoseconds()
	if extra := whole - secondDigits; extra%3 != 0 {
		s.traits |= shortEpoch
	} else if c.skip('.') || c.skip(',') {
		s.at += c.nanoseconds() / powersOfTen[extra]
	}
	s.swapped = s.at
	return s, true
}

// ParseTime reads a time that a user typed: a date, year first, with or without a time of day, or a number.
func ParseTime(text string) (at int64, ok bool) {
	s, ok := parseStamp(text)
	if r := readValue(text, Point); !ok && r.isValue {
		s, ok = parseEpoch(text, r.value)
	}
	return s.at, ok && s.at == s.swapped && s.traits&(timeOnly|noYear) == 0
}
