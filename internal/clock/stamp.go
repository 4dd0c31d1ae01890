// Package clock reads dates and times, and settles how a whole column of them lies on one time line.
// A time is nanoseconds since 1970, in UTC unless a zone is given.
package clock

import (
	"math"
	"strings"
	"time"

	"example.com/rarebit/internal/cell"
)

// NoTime stands for a missing time.
const NoTime = math.MinInt64

// trait is something seen in the spelling of a time.
type trait uint16

const (
	dayMonth      trait = 1 << iota // 03/07/2017: the order is open
	notDayFirst                     // but this one shows it
	notMonthFirst                   //
	bareHour                        // an hour with no zone, AM or PM
	sureHour
	dateOnly
	timeOnly
	noYear
)

// Stamp is a date, a time of day or both, as far as its own text tells.
type Stamp struct {
	at      int64 // with the day first
	swapped int64 // with the month first
	traits  trait
}

// Instant returns the stamp as a value, if it is a whole date and time that can be read only one way.
func (s Stamp) Instant() (v cell.Value, ok bool) {
	switch s.traits {
	case sureHour:
		return cell.Instant(cell.Time, s.at), true
	case bareHour:
		return cell.Instant(cell.LocalTime, s.at), true
	}
	return cell.Value{}, false
}

// Format spells a time as RFC 3339, in UTC.
func Format(at int64) string { return cell.Instant(cell.Time, at).String() }

// Parser reads stamps. It remembers the last date that had its year first, as the next record's is mostly
// the same. The zero value is ready.
type Parser struct {
	date [len("2006-01-02")]byte
	day  Stamp
}

// Parse reads a date, a time of day, or both.
func (p *Parser) Parse(text string) (s Stamp, ok bool) {
	const shortest, longest = len("1:05"), 48
	if len(text) < shortest || len(text) > longest || text[3] == '.' && cell.IsDigit(text[2]) {
		return Stamp{}, false
	}
	c := cursor{text: text}
	if text[1] == ':' || text[2] == ':' {
		offset, traits, ok := c.timeOfDay()
		return Stamp{at: offset, swapped: offset, traits: traits | timeOnly}, ok && c.at == len(text)
	}
	s, ok = p.parseDate(&c)
	if !ok || c.at == len(text) {
		s.traits |= dateOnly
		return s, ok
	}
	if strings.IndexByte("Tt:-_", c.peek()) >= 0 {
		c.at++
	}
	c.spaces()
	offset, traits, ok := c.timeOfDay()
	return Stamp{at: s.at + offset, swapped: s.swapped + offset, traits: s.traits | traits}, ok && c.at == len(text)
}

func (p *Parser) parseDate(c *cursor) (s Stamp, ok bool) {
	rest, isSame := strings.CutPrefix(c.text, string(p.date[:]))
	if isSame && p.date[0] != 0 && cell.LeadingDigits(rest) == 0 {
		c.at = len(p.date)
		return p.day, true
	}
	c.skipWeekday()
	s, ok = c.date()
	if ok && c.at == len(p.date) && cell.LeadingDigits(c.text) == len("2006") && cell.IsDigit(c.text[c.at-2]) {
		copy(p.date[:], c.text)
		p.day = s
	}
	return s, ok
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

// dateParts are the three parts of a date, in the order written.
type dateParts struct {
	value, digits [3]int
	separator     byte
	traits        trait
}

func (c *cursor) dateParts() (p dateParts, ok bool) {
	for i := range p.value {
		if i > 0 {
			next := c.peek()
			separates := next >= ',' && next <= '/' || next == ' '
			if !separates || i == 2 && next != p.separator && p.digits[0] != monthName {
				return p, false
			}
			p.separator = next
			c.at++
			c.spaces()
		}
		start := c.at
		p.value[i], p.digits[i] = c.datePart()
		if p.digits[i] == 0 || p.digits[i] == 3 {
			return p, false
		}
		if i == 2 && p.digits[0] == monthName && p.digits[2] <= 2 && c.peek() == ':' { // syslog's Jul 3 10:15:00
			c.at = start
			p.value[2], p.digits[2] = 2000, 4
			p.traits = noYear
		}
	}
	return p, true
}

// date reads three parts in any usual order.
func (c *cursor) date() (s Stamp, ok bool) {
	p, ok := c.dateParts()
	value, digits := p.value, p.digits
	namesMonth := digits[0] == monthName || digits[1] == monthName
	if !ok || digits[2] == monthName || p.separator == ' ' && !namesMonth {
		return Stamp{}, false
	}
	year := value[2]
	if digits[2] == 2 && year < 69 {
		year += 2000
	} else if digits[2] == 2 {
		year += 1900
	}
	var at int64
	switch {
	case digits[0] == 4:
		at = midnight(value[0], value[1], value[2])
	case digits[2] == 1 || digits[2] == 2 && p.separator == '.' && digits[0]+digits[1] < 4: // 1.2.10 is a version
		return Stamp{}, false
	case digits[0] == monthName:
		at = midnight(year, value[0], value[1])
	case digits[1] == monthName:
		at = midnight(year, value[1], value[0])
	default:
		return eitherOrder(midnight(year, value[1], value[0]), midnight(year, value[0], value[1]))
	}
	return Stamp{at: at, swapped: at, traits: p.traits}, at != NoTime
}

func eitherOrder(dayFirst, monthFirst int64) (s Stamp, ok bool) {
	switch {
	case dayFirst == NoTime:
		return Stamp{at: monthFirst, swapped: monthFirst, traits: dayMonth | notDayFirst}, monthFirst != NoTime
	case monthFirst == NoTime:
		return Stamp{at: dayFirst, swapped: dayFirst, traits: dayMonth | notMonthFirst}, true
	}
	return Stamp{at: dayFirst, swapped: monthFirst, traits: dayMonth}, true
}

// timeOfDay reads hours and minutes, and perhaps seconds, AM or PM, and a zone. It returns the time since midnight in UTC.
func (c *cursor) timeOfDay() (offset int64, traits trait, ok bool) {
	hour, hourDigits := c.number(2)
	if hourDigits == 0 || !c.skip(':') {
		return 0, 0, false
	}
	minute, minuteDigits := c.number(2)
	second := 0
	if c.skip(':') {
		second, _ = c.number(2)
		if c.skip('.') || c.skip(',') {
			offset = c.nanoseconds()
		}
	}
	traits = bareHour
	c.spaces()
	word := c.word()
	if word != "" {
		traits = sureHour
	}
	afternoon := len(word) == 2 && strings.EqualFold(word, "pm")
	if (afternoon || len(word) == 2 && strings.EqualFold(word, "am")) && hour <= 12 {
		hour %= 12
		if afternoon {
			hour += 12
		}
		c.spaces()
		word = c.word()
	}
	if ahead, found := c.zoneOffset(); found {
		offset -= int64(ahead)
		traits = sureHour
	}
	knownZone := word == "" || word == "Z" || word == "z" || word == "UTC" || word == "GMT"
	offset += int64(3600*hour+60*minute+second) * int64(time.Second)
	return offset, traits, knownZone && minuteDigits == 2 && hour < 24 && minute < 60 && second <= 60
}

// zoneOffset reads how far a zone is ahead of UTC, and passes over its name.
func (c *cursor) zoneOffset() (ahead time.Duration, found bool) {
	sign := c.peek()
	if sign != '+' && sign != '-' {
		return 0, false
	}
	c.at++
	hours, _ := c.number(2)
	c.skip(':')
	minutes, _ := c.number(2)
	c.spaces()
	c.word()
	ahead = time.Duration(60*hours+minutes) * time.Minute
	if sign == '-' {
		ahead = -ahead
	}
	return ahead, true
}

// ParseDate reads a date that a user typed, with or without a time of day. It must have only one reading.
func ParseDate(text string) (at int64, ok bool) {
	s, ok := new(Parser).Parse(text)
	return s.at, ok && s.at == s.swapped && s.traits&(timeOnly|noYear) == 0
}
