package pipeline

import (
	"context"
	"errors"
	"math"
	"time"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Inspection shows how logs are read.
type Inspection struct {
	Records  int            `json:"records"`
	Files    []FileSummary  `json:"files"`
	Columns  []ColumnReport `json:"columns"`
	Indexed  int            `json:"highest_sparse_index,omitempty"`
	Label    []role.Value   `json:"label_values"`
	From     string         `json:"from,omitempty"`
	To       string         `json:"to,omitempty"`
	Periods  []PeriodTally  `json:"periods,omitempty"`
	Repairs  map[string]int `json:"repairs"`
	Notes    []string       `json:"notes"`
	Problems []string       `json:"problems"` // what would stop training
}

// FileSummary is one file of an inspection.
type FileSummary struct {
	Name    string `json:"name"`
	Format  string `json:"format"`
	Records int    `json:"records"`
}

// ColumnReport is one column of an inspection.
type ColumnReport struct {
	role.Column
	Missing      int           `json:"missing"`
	MissingShare float64       `json:"missing_share"`
	Min          metric.Figure `json:"min"`
	Max          metric.Figure `json:"max"`
	Commonest    []ValueShare  `json:"commonest,omitempty"`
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
// a flag names a column that does not exist. Its decisions rest on all records, and training's on its own period.
func Inspect(ctx context.Context, paths []string, in *Input) (_ *Inspection, err error) {
	defer spill.Catch(&err)
	l, err := load(ctx, paths, nil, in)
	if err != nil {
		return nil, err
	}
	s := &Inspection{Records: l.Rows, Indexed: max(l.SparseWidth-1, 0), Label: []role.Value{}, Problems: []string{}}
	for _, stage := range []func() error{l.readLabels, l.checkLabels, l.readClock, l.readWeights} {
		if err := stage(); errors.As(err, new(role.UnknownColumnError)) {
			return nil, l.fault(err)
		} else if err != nil {
			s.Problems = append(s.Problems, err.Error())
		}
	}
	rows := spill.MustMake[int32](l.Space, l.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	decisions, profiles, err := l.decide(rows)
	if err != nil {
		return nil, l.fault(err)
	}
	for c, d := range decisions {
		s.Columns = append(s.Columns, describe(d, &profiles[c], l.Columns[c].Texts, l.Rows))
	}
	for _, file := range l.Files {
		s.Files = append(s.Files, FileSummary{file.Name, file.Format, file.Rows})
	}
	if l.Labels != nil {
		s.Label = l.Labels.Values
	}
	if l.Clock != nil && !l.Clock.Relative {
		s.countPeriods(l)
	}
	s.Repairs, s.Notes = l.Repairs.Describe(), append([]string{}, l.Notes...)
	return s, nil
}

func describe(d role.Column, p *table.Profile, texts []string, rows int) ColumnReport {
	const listed = 5
	r := ColumnReport{Column: d, Missing: p.Missing, MissingShare: float64(p.Missing) / float64(rows), Min: metric.Undefined, Max: metric.Undefined}
	if d.Type == role.Number && p.Min <= p.Max {
		r.Min, r.Max = metric.Shortest(p.Min), metric.Shortest(p.Max)
	} else if d.Type != role.Time {
		for _, count := range table.Tally(p.Sample) {
			if count.Cell != table.Missing && len(r.Commonest) < listed {
				r.Commonest = append(r.Commonest, ValueShare{count.Cell.Spell(texts), math.Round(1e4*float64(count.Count)/float64(len(p.Sample))) / 1e4})
			}
		}
	}
	return r
}

func (s *Inspection) countPeriods(l *Log) {
	first, last := table.Span(l.Clock.Times)
	if first == table.NoTime {
		return
	}
	calendar := metric.NewCalendar(first, last)
	s.From, s.To, s.Periods = table.FormatTime(first), table.FormatTime(last), make([]PeriodTally, calendar.Count)
	for k := range s.Periods {
		s.Periods[k].Start = calendar.Begin(k)
	}
	for i, at := range l.Clock.Times {
		if at == table.NoTime {
			continue
		}
		p := &s.Periods[calendar.Of(at)]
		if p.Records++; l.Labels != nil && l.IsAttack(int32(i)) {
			p.Attacks++
		}
	}
}
