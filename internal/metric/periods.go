package metric

import (
	"slices"
	"time"

	"example.com/rarebit/internal/spill"
)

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
