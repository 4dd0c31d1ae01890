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

// periods judges each period of the records' calendar that has any.
func (s *Scored) periods(all *Ranking) ([]Period, error) {
	calendar := NewCalendar(slices.Min(s.Times), slices.Max(s.Times))
	periodOf, err := spill.Make[uint8](s.Space, len(s.Times))
	if err != nil {
		return nil, err
	}
	defer spill.Free(s.Space, periodOf)
	for i, at := range s.Times {
		periodOf[i] = uint8(calendar.Of(at))
	}
	rankings, err := all.partition(periodOf, calendar.Count)
	if err != nil {
		return nil, err
	}
	defer freeAll(rankings)

	var periods []Period
	for k, r := range rankings {
		if r.Records == 0 {
			continue
		}
		periods = append(periods, Period{
			Start:     calendar.Begin(k),
			Records:   r.Records,
			Attacks:   r.Attacks,
			AP:        Figure(r.AP()),
			Reason:    r.whyUndefined(),
			Operation: r.operation(s.Threshold),
		})
	}
	return periods, nil
}
