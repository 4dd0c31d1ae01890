// Package score runs a model over logs of any length, in constant memory.
package score

import (
	"context"
	"fmt"
	"io"
	"slices"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/table"
)

// Scored is a block with its scores. It is valid until the next call with the same Worker.
type Scored struct {
	*table.Block
	Binding *feature.Binding
	Records []table.Record
	Scores  []float32
	// Faults holds, by row, why a record has no score. Lines that are not records are in Block.Bad.
	Faults map[int]*table.Error
	Worker int

	scorer    *model.Scorer
	surprises feature.Surprises
}

// Totals is what a run came across.
type Totals struct {
	Repairs   *table.Repairs
	Surprises map[string]int // unseen categories and text among numbers, by column
}

// Each scores the paths. It calls work for several blocks at once, and then emit for each in order.
func Each(ctx context.Context, m *model.Model, paths []string, o *table.Options, work, emit func(*Scored) error) (*Totals, error) {
	read := m.ReadOptions(*o)
	workers := make([]Scored, read.Workers())
	repairs, err := table.Stream(ctx, paths, &read, table.Consumer{
		Work: func(worker int, b *table.Block) error {
			s := &workers[worker]
			if s.Block, s.Worker = b, worker; s.scorer == nil {
				s.scorer, s.surprises = m.NewScorer(), make(feature.Surprises, len(m.Encoder.Features))
			}
			if err := s.score(m); err != nil {
				return err
			}
			return work(s)
		},
		Emit: func(worker int, _ *table.Block) error { return emit(&workers[worker]) },
	})
	totals := &Totals{repairs, map[string]int{}}
	for _, s := range workers {
		s.surprises.AddTo(totals.Surprises, m.Encoder)
	}
	return totals, err
}

func (s *Scored) score(m *model.Model) error {
	s.Binding, s.Faults = m.Encoder.Bind(s.Fields, s.Texts), nil
	if err := m.Admit(s.Source, func(k int) bool { return s.Binding.Sources[k] >= 0 }); err != nil {
		return err
	}
	s.Records, s.Scores = slices.Grow(s.Records[:0], s.Rows)[:s.Rows], slices.Grow(s.Scores[:0], s.Rows)[:s.Rows]
	for i := range s.Records {
		s.Records[i] = s.Record(i)
	}
	s.scorer.Score(s.Scores, s.Binding, s.Records, s.surprises)
	for i := 0; i < s.Rows && s.Source.Keyed; i++ {
		if err := m.CheckKeys(s.Binding, s.Row(i)); err != nil {
			if s.Faults == nil {
				s.Faults = map[int]*table.Error{}
			}
			s.Faults[i] = s.ErrorAt(i, err)
		}
	}
	return nil
}

// TextAmongNumbers returns an error if a record has text where training had numbers.
func (s *Scored) TextAmongNumbers(row int) *table.Error {
	for k := range s.Binding.Features {
		if f, cell := &s.Binding.Features[k], s.Binding.Cell(s.Row(row), k); !cell.IsNumber() && cell != table.Missing {
			text := cell.Spell(s.Binding.Texts[k])
			if _, ok := f.Cell(text); !ok {
				return s.ErrorAt(row, model.NotNumber(f.Name, text))
			}
		}
	}
	return nil
}

// Walk visits the block's lines in order: with a row, or with the fault of a line that has no score.
func (s *Scored) Walk(visit func(row int, fault *table.Error)) {
	bad := s.Bad
	for i := 0; i <= s.Rows; i++ {
		for ; len(bad) > 0 && bad[0].Before == i; bad = bad[1:] {
			visit(-1, bad[0].Err)
		}
		if i < s.Rows && s.Faults == nil {
			visit(i, nil)
		} else if i < s.Rows {
			visit(i, s.Faults[i])
		}
	}
}

// Options say what Write writes.
type Options struct {
	table.Options
	Keep    []string // columns to carry through
	Alerts  bool     // only the records that alert
	Top     int      // only this many, the highest first
	GroupBy string   // one line of alerts for each value of this column
	Explain bool
	JSON    bool // JSON Lines instead of CSV

	Bad    func(*table.Error) // is told of each line that has no score
	Notice func(string)
}

// Write writes one line for each record, or for those that the options pick. A line that cannot be scored
// gets empty cells, so that output and input stay aligned.
func Write(ctx context.Context, w io.Writer, m *model.Model, paths []string, o *Options) (*Totals, error) {
	read, f := o.Options, &format{Options: o, model: m}
	if read.Live, read.Verbatim = true, o.Keep; o.GroupBy != "" {
		read.Verbatim = append(slices.Clone(o.Keep), o.GroupBy)
	}
	var held collector
	switch {
	case o.GroupBy != "":
		held = &groups{format: f, byValue: map[string]*group{}}
	case o.Top > 0:
		held = &top{format: f}
	}
	workers, pending := make([]worker, read.Workers()), f.header()
	write := func(text []byte) error {
		if len(pending) > 0 {
			text, pending = append(pending, text...), nil
		}
		if _, err := w.Write(text); err != nil {
			return fmt.Errorf("cannot write the scores: %w", err)
		}
		return nil
	}
	var source *table.Source
	totals, err := Each(ctx, m, paths, &read, func(s *Scored) error {
		return workers[s.Worker].prepare(f, s, held == nil)
	}, func(s *Scored) error {
		if s.Source != source && s.Source.Borrowed {
			o.Notice(s.Source.Name + " has no header, so its columns are read in the order of the training file.")
		}
		source = s.Source
		if len(s.Bad) > 0 || s.Faults != nil {
			s.Walk(func(_ int, fault *table.Error) {
				if fault != nil {
					o.Bad(fault)
				}
			})
		}
		if held != nil {
			return held.add(&workers[s.Worker], s)
		}
		return write(workers[s.Worker].text)
	})
	var rest []byte
	if held != nil && (err == nil || ctx.Err() != nil) { // Ctrl-C behind tail -F still gives the summary
		rest = held.appendAll(nil)
	} else if err != nil {
		return nil, err
	}
	if writeErr := write(rest); writeErr != nil {
		return nil, writeErr
	}
	return totals, err
}
