package metric

import (
	"math"
	"slices"
	"time"

	"example.com/rarebit/internal/spill"
)

const day = 24 * time.Hour

// Days is the time that the records cover. Between n records lie n−1 gaps, so one typical gap is added.
// It is NaN if they all have one time.
func Days(times []int64) float64 {
	if len(times) == 0 || slices.Min(times) == slices.Max(times) {
		return math.NaN()
	}
	span := float64(slices.Max(times)) - float64(slices.Min(times))
	if !slices.ContainsFunc(times, func(at int64) bool { return at%int64(day) != 0 }) { // dates without hours
		return span/float64(day) + 1
	}
	return span / float64(day) * float64(len(times)) / float64(len(times)-1)
}

// Calendar cuts time into at most about 16 equal periods of a round length.
type Calendar struct {
	Start  int64
	Length time.Duration
	Count  int
}

// NewCalendar covers the times from first to last.
func NewCalendar(first, last int64) Calendar {
	const most = 16
	length := time.Second
	for _, length = range []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour,
		day, 7 * day, 28 * day, 91 * day, 364 * day, 3640 * day, 36400 * day,
	} {
		if last/int64(length)-first/int64(length) < most {
			break
		}
	}
	start := time.Unix(0, first).UTC().Truncate(min(length, day)).UnixNano()
	return Calendar{start, length, int(uint64(last-start)/uint64(length)) + 1}
}

// Of returns the period of a time.
func (c Calendar) Of(at int64) int { return int(uint64(at-c.Start) / uint64(c.Length)) }

// Begin returns when a period begins.
func (c Calendar) Begin(period int) time.Time {
	return time.Unix(0, c.Start+int64(period)*int64(c.Length)).UTC()
}

// Period is the verdict on a stretch of time.
type Period struct {
	Start   time.Time `json:"start"`
	Records int       `json:"records"`
	Attacks int       `json:"attacks"`
	AP      Figure    `json:"ap"`
	Reason  string    `json:"undefined,omitempty"`
	Operation
}

func (s *Scored) periods(all *Ranking) []Period {
	calendar, of := NewCalendar(slices.Min(s.Times), slices.Max(s.Times)), spill.MustMake[uint8](s.Space, len(s.Times))
	defer spill.Free(s.Space, of)
	for i, at := range s.Times {
		of[i] = uint8(calendar.Of(at))
	}
	var periods []Period
	for k, r := range all.Partition(of, calendar.Count) {
		if r.Records > 0 {
			periods = append(periods, Period{calendar.Begin(k), r.Records, r.Attacks, Figure(r.AP()), r.whyUndefined(), r.operation(s.Threshold)})
		}
		r.Free()
	}
	return periods
}
