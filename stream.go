package rarebit

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/score"
	"example.com/rarebit/internal/source"
)

// Scored is one record of a log, with its verdict.
type Scored struct {
	Result
	File    string
	Line    int
	Kept    []string // the columns of Options.Keep, in that order
	Reasons []Reason // for an alert, with Options.Explain
	Err     error    // why the line has no verdict: an *InputError
}

// Totals is what scoring logs came across.
type Totals struct {
	Records, BadRecords int
	Repairs             map[string]int // by their description
	// Unseen counts, by column, the values that training did not prepare the detector for: a new or rare
	// category, text among numbers, or none where there always was one.
	Unseen map[string]int
}

func (t *Totals) add(s *engine.Scored, onBad func(error)) {
	if !s.HasFaults() {
		t.Records += s.Rows
		return
	}
	for _, bad := range s.All() {
		if bad == nil {
			t.Records++
			continue
		}
		t.BadRecords++
		if onBad != nil {
			onBad(bad)
		}
	}
}

// scoring parses how to read logs that are scored as they arrive.
func (o *Options) scoring(logs Logs) (source.Options, error) {
	read, err := o.source()
	read.Live = true
	if err == nil {
		read.Part, err = source.ParsePart(o.Part)
	}
	return read, cmp.Or(err, logs.check())
}

// ScoreLogs scores logs of any length in constant memory, on all cores. It calls visit for each record, in order and
// as soon as that has arrived, and for each line that cannot be scored. An error from visit ends it, and is returned.
// As in the command, text in a number column is a missing value, and the conditions of training apply.
func (d *Detector) ScoreLogs(ctx context.Context, logs Logs, o Options, visit func(Scored) error) (*Totals, error) {
	read, err := o.scoring(logs)
	if err != nil {
		return nil, err
	}
	read.Verbatim = o.Keep
	totals := new(Totals)
	kept := score.Kept{Names: o.Keep}
	stream := engine.Stream{Read: read, Emit: func(_ int, s *engine.Scored) error {
		if err := kept.Find(s); err != nil {
			return err
		}
		totals.add(s, nil)
		return d.visitBatch(s, &kept, &o, visit)
	}}
	found, err := stream.Run(ctx, d.model, logs.inputs)
	totals.Repairs, totals.Unseen = o.writer().Repairs(found.Repairs), found.Unseen
	return totals, err
}

func (d *Detector) visitBatch(s *engine.Scored, kept *score.Kept, o *Options, visit func(Scored) error) error {
	for row, bad := range s.All() {
		scored := Scored{File: s.Source.Name}
		if bad != nil {
			scored.Line, scored.Err = bad.Line, bad
		} else {
			scored.Line, scored.Result = s.Line(row), d.result(s.Scores[row])
		}
		if bad == nil && o.Alerts && !scored.Alert {
			continue
		}
		if bad == nil {
			scored.Kept = slices.Clone(kept.Texts(row, len(o.Keep)))
		}
		if o.Explain && scored.Alert {
			scored.Reasons = reasonsOf(s, row)
		}
		if err := visit(scored); err != nil {
			return err
		}
	}
	return nil
}

// WriteScores is ScoreLogs with the command's output: CSV or JSON Lines in which a log's text cannot act on
// a terminal or a spreadsheet. A line that cannot be scored gets empty cells, is counted, and is no error.
func (d *Detector) WriteScores(ctx context.Context, w io.Writer, logs Logs, o Options) (*Totals, error) {
	read, err := o.scoring(logs)
	if err != nil {
		return nil, err
	}
	format := strings.ToLower(o.Format)
	if !slices.Contains([]string{"", "csv", "json", "jsonl"}, format) {
		return nil, fault.Optionf("{Format} %s: use csv or jsonl", o.Format)
	}
	totals := new(Totals)
	var last *source.Source
	absent := slices.DeleteFunc(append(slices.Clone(o.Keep), o.GroupBy), func(name string) bool { return name == "" })
	found, err := score.Write(ctx, w, d.model, logs.inputs, &score.Options{
		Read:    read,
		Keep:    o.Keep,
		Alerts:  o.Alerts,
		Top:     o.Top,
		GroupBy: o.GroupBy,
		Explain: o.Explain,
		JSON:    strings.HasPrefix(format, "json"),
		Observe: func(s *engine.Scored) {
			if s.Source != last && s.Source.Borrowed && o.OnNote != nil {
				o.OnNote(report.Headerless(s.Source.Name))
			}
			last = s.Source
			absent = slices.DeleteFunc(absent, func(name string) bool { return cell.Listed(cell.Names(s.Fields), name) })
			totals.add(s, o.OnBadRecord)
		},
	})
	if err == nil && totals.Records > 0 && len(absent) > 0 && o.OnNote != nil {
		o.OnNote(report.AbsentKeys(absent))
	}
	totals.Repairs, totals.Unseen = o.writer().Repairs(found.Repairs), found.Unseen
	return totals, err
}
