package score

import (
	"context"
	"fmt"

	"example.com/rarebit/internal/audit"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/table"
)

// Drift is how logs differ from a model's training data.
type Drift struct {
	Records      int            `json:"records"`
	BadLines     int            `json:"bad_lines"`
	AlertRate    metric.Figure  `json:"alert_rate"`
	PromisedRate metric.Figure  `json:"promised_alert_rate"`
	Columns      []audit.Shift  `json:"columns"` // those that moved most come first
	Repairs      map[string]int `json:"repairs"`
}

// MeasureDrift reads the paths in constant memory. It needs no labels.
func MeasureDrift(ctx context.Context, m *model.Model, paths []string, o *table.Options) (*Drift, error) {
	d, census, alerts := &Drift{PromisedRate: m.Promise.AlertRate}, audit.NewCensus(m.Encoder), 0
	var firstFault *table.Error
	totals, err := Each(ctx, m, paths, o, func(*Scored) error { return nil }, func(s *Scored) error {
		s.Walk(func(row int, fault *table.Error) {
			if fault != nil {
				if d.BadLines++; firstFault == nil {
					firstFault = fault
				}
				return
			}
			if d.Records++; s.Scores[row] >= m.Threshold {
				alerts++
			}
			census.Add(s.Binding, s.Row(row))
		})
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case d.Records == 0 && firstFault != nil:
		return nil, firstFault
	case d.Records == 0:
		return nil, fmt.Errorf("%s: there are no records; give a log with at least one line of data", table.DisplayName(paths[0]))
	}
	d.AlertRate, d.Columns, d.Repairs = metric.Figure(alerts)/metric.Figure(d.Records), census.Shifts(), totals.Repairs.Describe()
	return d, nil
}
