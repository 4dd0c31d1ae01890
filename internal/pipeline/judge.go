package pipeline

import (
	"fmt"

	"example.com/rarebit/internal/audit"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Audit is the reasons why figures may flatter a detector.
type Audit struct {
	Giveaways []audit.Giveaway `json:"giveaway_columns"`
	Overlap   *audit.Overlap   `json:"also_in_training"` // null if the training records are not at hand
	Conflicts int              `json:"conflicting_duplicates"`
	NotAfter  *bool            `json:"test_not_after_training"` // null without a clock
	Leans     []model.Reliance `json:"leans_on"`
	Warnings  []string         `json:"warnings"`
}

// Budget sets the alerts that validation promised beside those delivered.
type Budget struct {
	Rule            string        `json:"rule"`
	PromisedRate    metric.Figure `json:"promised_rate"`
	DeliveredRate   metric.Figure `json:"delivered_rate"`
	PromisedPerDay  metric.Figure `json:"promised_per_day"`
	DeliveredPerDay metric.Figure `json:"delivered_per_day"`
}

func budgetOf(m *model.Model, e *metric.Evaluation) *Budget {
	return &Budget{m.Promise.Rule, m.Promise.AlertRate, e.Alerts / metric.Figure(e.Records), m.Promise.AlertsPerDay, e.AlertsPerDay}
}

// admit returns an error if a file lacks what the model needs.
func (l *Log) admit(m *model.Model) error {
	b := m.Encoder.Bind(l.Layout())
	for _, file := range l.Files {
		if err := m.Admit(file.Source, func(k int) bool { return file.Has[b.Sources[k]] || file.Rows == 0 }); err != nil {
			return err
		}
	}
	return nil
}

// score scores the rows on all cores, and counts the values that the model was not prepared for.
func (l *Log) score(m *model.Model, rows []int32) ([]float32, map[string]int) {
	return l.scoreOn(l.input.Threads, m, rows)
}

func (l *Log) scoreOn(threads int, m *model.Model, rows []int32) ([]float32, map[string]int) {
	const chunk = 1024
	type worker struct {
		scorer    *model.Scorer
		records   []table.Record
		surprises feature.Surprises
	}
	b, scores, workers := m.Encoder.Bind(l.Layout()), spill.MustMake[float32](l.Space, len(rows)), make([]worker, parallel.Threads(threads))
	parallel.Each(len(workers), (len(rows)+chunk-1)/chunk, func(k, part int) {
		w := &workers[k]
		l.Space.Trim()
		if w.records = w.records[:0]; w.scorer == nil {
			w.scorer, w.surprises = m.NewScorer(), make(feature.Surprises, len(b.Features))
		}
		for _, i := range rows[part*chunk : min((part+1)*chunk, len(rows))] {
			w.records = append(w.records, l.Record(int(i)))
		}
		w.scorer.Score(scores[part*chunk:], b, w.records, w.surprises)
	})
	counts := map[string]int{}
	for _, w := range workers {
		w.surprises.AddTo(counts, m.Encoder)
	}
	return scores, counts
}

// judged describes the rows' scores as the model would act on them.
func (l *Log) judged(m *model.Model, rows []int32, scores []float32, baseRate float64, seed uint64) *metric.Scored {
	s := l.scored(rows, scores)
	if s.BaseRate, s.Seed = baseRate, seed; m != nil {
		s.Threshold, s.Calibration, s.Seen = &m.Threshold, &m.Calibration, m.Training.Saw
	}
	return s
}

// leans explains the highest scores of a ranking.
func (l *Log) leans(m *model.Model, rows []int32, ranking *metric.Ranking) []model.Reliance {
	const explained, mostSteps = 40, 4000
	var records []table.Record
	depth := min(max(ranking.Attacks, explained), ranking.Records)
	for k, steps := 0, 0; k < min(explained, depth) && steps < mostSteps; k++ {
		at, _, _ := ranking.At(k * depth / min(explained, depth))
		r := l.Record(int(rows[at]))
		if steps += len(m.Encoder.Features) + len(r.Index); steps < 2*mostSteps {
			records = append(records, r)
		}
	}
	return m.Leans(m.Encoder.Bind(l.Layout()), records)
}

// checkOrder records whether any of the rows is no later than the end of training.
func (a *Audit) checkOrder(l *Log, rows []int32, until *int64) {
	if first, _, ok := l.span(rows); ok && until != nil {
		a.NotAfter = new(first <= *until)
	}
}

// Order answers in a word whether the judged records are all later than training.
func (a *Audit) Order() string {
	switch {
	case a.NotAfter == nil:
		return "unknown: there is no clock"
	case *a.NotAfter:
		return "NO"
	}
	return "yes"
}

// explain puts the findings in words.
func (a *Audit) explain(e *metric.Evaluation) {
	a.Warnings = []string{}
	warnf := func(format string, args ...any) { a.Warnings = append(a.Warnings, fmt.Sprintf(format, args...)) }
	const listed = 3
	for _, g := range a.Giveaways[:min(len(a.Giveaways), listed)] {
		warnf("Column %q alone nearly gives the label away (AP %.3f). If a live sensor would not have it, leave it out with --drop.", g.Column, g.AP)
	}
	if more := len(a.Giveaways) - listed; more > 0 {
		warnf("So do %d more columns.", more)
	}
	if o := a.Overlap; o != nil && o.Records > 0 {
		warnf("%d of the %d judged records also occur in training or validation. Without them, AP is %v.", o.Records, e.Records, o.APWithout)
	}
	if a.Conflicts > 0 {
		warnf("%d records have a duplicate with the opposite label. No detector can get all of them right.", a.Conflicts)
	}
	if a.NotAfter != nil && *a.NotAfter {
		warnf("The judged records are not all later than training and validation, so the figures may not hold for future traffic.")
	}
}
