package clock

import (
	"math/bits"
	"time"

	"example.com/rarebit/internal/fault"
)

// Span returns the first and last of the times that are present, or NoTime.
func Span(times []int64) (first, last int64) {
	first, last = NoTime, NoTime
	for _, at := range times {
		if at != NoTime && (first == NoTime || at < first) {
			first = at
		}
		last = max(last, at)
	}
	return first, last
}

// CheckHours refuses the times of the surveyed values if their hours are those of a 12-hour clock that passes noon:
// none is 0 or above 12, and the records step from 12 to 1 within a day, or early and late hours have a gap between them.
func (s *Survey) CheckHours(times []int64) error {
	const early, late, enoughForAGap = 0b1111110, 0b1111100000000, 50
	if s.traits&(bareHour|sureHour) != bareHour {
		return nil
	}
	var hours uint32 // bit h is set if a record has hour h
	wraps := false
	previous := int64(NoTime)
	for _, at := range times {
		if at < 0 {
			continue
		}
		hour := at / int64(time.Hour)
		hours |= 1 << (hour % 24)
		wraps = wraps || hour%24 == 1 && previous == hour+11
		previous = hour
	}
	run := hours >> bits.TrailingZeros32(hours)
	hasGap := run&(run+1) != 0 && (s.traits&dayMonth != 0 || len(times) >= enoughForAGap)
	if hours&^0b1111111111110 == 0 && hours&early != 0 && hours&late != 0 && (wraps || hasGap) {
		return fault.Errorf("its hours run from 1 to 12 with no AM or PM, so afternoons would sort before mornings; " +
			"add AM and PM, or state a 24-hour clock with {TimeFormat} and %%H")
	}
	return nil
}
