package schema

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/clock"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/store"
)

// Inspection shows how logs are read.
type Inspection struct {
	Records int             `json:"records"`
	Files   []FileSummary   `json:"files"`
	Columns []ColumnSummary `json:"columns"`
	Indexed int             `json:"highest_sparse_index,omitempty"`
	Label   []LabelValue    `json:"label_values"`
	From    string          `json:"from,omitempty"`
	To      string          `json:"to,omitempty"`
	Periods []PeriodTally   `json:"periods,omitempty"`

	Intake Intake  `json:"-"`
	Faults []error `json:"-"` // what would stop training
}

// FileSummary is one file of an inspection.
type FileSummary struct {
	Name    string `json:"name"`
	Format  string `json:"format"`
	Records int    `json:"records"`
}

// ColumnSummary is one column of an inspection.
type ColumnSummary struct {
	Column
	Missing      int          `json:"missing"`
	MissingShare float64      `json:"missing_share"`
	Min          *json.Number `json:"min"` // nil unless it holds numbers
	Max          *json.Number `json:"max"`
	Commonest    []ValueShare `json:"commonest,omitempty"`
}

// ValueShare is a value and its share of a sample of the records.
type ValueShare struct {
	Value string  `json:"value"`
	Share float64 `json:"share"`
}

// PeriodTally counts a stretch of time.
type PeriodTally struct {
	Start   time.Time `json:"start"`
	Records int       `json:"records"`
	Attacks int       `json:"attacks"`
}

// Inspect reads logs as training would. Faults in the label or clock are reported, not returned, unless
// an option names a column that does not exist. Its decisions rest on all records, and training's on its own period.
func Inspect(ctx context.Context, inputs []source.Input, o *Options) (*Inspection, error) {
	t, err := Load(ctx, inputs, o, true)
	if err != nil {
		return nil, err
	}
	l := &Log{Table: t, Pooled: len(inputs)}
	rows, err := l.Select(0, t.Rows, func(int32) bool { return true })
	if err != nil {
		return nil, err
	}
	s := &Inspection{Records: t.Rows, Indexed: max(t.SparseWidth-1, 0), Label: []LabelValue{}}
	for _, err := range l.readAll(rows, o) {
		_, isPlaced := errors.AsType[*fault.InputError](err)
		if errors.Is(err, fault.ErrTemporaryFile) || errors.Is(err, fault.ErrMissingColumn) && !isPlaced {
			return nil, t.Fault(err)
		}
		if err != nil {
			s.Faults = append(s.Faults, err)
		}
	}
	d, err := Decide(l, rows, o)
	if err != nil {
		return nil, t.Fault(err)
	}
	s.Columns = make([]ColumnSummary, len(t.Fields))
	parallel.Each(t.Threads, len(t.Fields), func(_, c int) { s.Columns[c] = summarize(d.Columns[c], &d.Profiles[c], t.Rows) })
	s.markBrokenClock()
	for _, file := range t.Files {
		s.Files = append(s.Files, FileSummary{Name: file.Name, Format: file.Format, Records: file.Rows})
	}
	if l.Labels != nil {
		s.Label = l.Labels.Values
	}
	if l.Clock != nil && l.Clock.HasDates() {
		s.countPeriods(l)
	}
	s.Intake = l.Intake()
	return s, nil
}

// readAll reads every role that it can, and returns the error of each.
func (l *Log) readAll(rows []int32, o *Options) []error {
	var familiesErr, checkErr, clockErr, weightsErr error
	labels, labelsErr := ReadLabels(l.Table, o)
	if labelsErr == nil {
		l.Labels = labels
		l.Families, familiesErr = ReadFamilies(l, rows, o)
		checkErr = labels.Check(l.Table, o.Rule)
	}
	l.Clock, clockErr = ReadClock(l.Table, l.Pooled, o)
	l.Weights, weightsErr = ReadWeights(l, o)
	return []error{labelsErr, familiesErr, checkErr, clockErr, weightsErr}
}

// markBrokenClock gives its role to a clock that could not be read.
func (s *Inspection) markBrokenClock() {
	for _, err := range s.Faults {
		placed, isPlaced := errors.AsType[*fault.InputError](err)
		for c := range s.Columns {
			if isPlaced && errors.Is(err, fault.ErrClock) && s.Columns[c].Name == placed.Column {
				s.Columns[c].Column = Column{Name: placed.Column, Type: Time, Role: AsClock}
			}
		}
	}
}

func summarize(column Column, p *store.Profile, rows int) ColumnSummary {
	const listed = 5
	s := ColumnSummary{Column: column, Missing: p.Missing, MissingShare: float64(p.Missing) / float64(rows)}
	switch {
	case column.Type == Number && p.Min.Kind != cell.None:
		s.Min = new(json.Number(p.Min.String()))
		s.Max = new(json.Number(p.Max.String()))
	case column.Type != Time:
		for _, count := range tallyByKey(p.Sample) {
			if count.Cell != cell.Missing && len(s.Commonest) < listed {
				share := float64(count.Count) / float64(len(p.Sample.Cells))
				s.Commonest = append(s.Commonest, ValueShare{Value: count.Value.String(), Share: math.Round(1e4*share) / 1e4})
			}
		}
	}
	return s
}

// tallyByKey counts the spellings of one value together, under the commonest.
func tallyByKey(sample cell.Column) (counts []cell.Count) {
	places := map[cell.Value]int{}
	for _, count := range sample.Tally() {
		if !count.Value.IsNumber() { // nothing else has several spellings
			counts = append(counts, count)
			continue
		}
		key := count.Value.Key()
		place, seen := places[key]
		if seen {
			counts[place].Count += count.Count
			continue
		}
		places[key] = len(counts)
		counts = append(counts, count)
	}
	slices.SortStableFunc(counts, func(a, b cell.Count) int { return b.Count - a.Count })
	return counts
}

func (s *Inspection) countPeriods(l *Log) {
	first, last := clock.Span(l.Clock.Times)
	if first == clock.NoTime {
		return
	}
	calendar := metric.NewCalendar(first, last)
	s.From, s.To = clock.Format(first), clock.Format(last)
	s.Periods = make([]PeriodTally, calendar.Count)
	for k := range s.Periods {
		s.Periods[k].Start = calendar.Begin(k)
	}
	for i, at := range l.Clock.Times {
		if at == clock.NoTime {
			continue
		}
		period := &s.Periods[calendar.Of(at)]
		period.Records++
		if l.Labels != nil && l.IsAttack(int32(i)) {
			period.Attacks++
		}
	}
}
