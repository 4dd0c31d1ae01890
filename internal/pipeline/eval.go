package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/rarebit/internal/audit"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// EvalOptions say what to judge: a model, or a column of scores.
type EvalOptions struct {
	Input
	Model       *model.Model
	ScoreColumn string
	MinScore    *float64 // a threshold in place of the model's

	Against       *model.Model
	AgainstName   string
	AgainstColumn string
	TrainedOn     []string
	BaseRate      float64
	Seed          uint64
}

// Verdict is all that an evaluation found.
type Verdict struct {
	*metric.Evaluation
	Note      string             `json:"note,omitempty"`
	Ignored   int                `json:"ignored"`
	Threshold *float32           `json:"threshold"`
	Budget    *Budget            `json:"budget"`
	Against   *metric.Comparison `json:"against"`
	Surprises map[string]int     `json:"unseen_values"`
	Repairs   map[string]int     `json:"repairs"`
	Audit     *Audit             `json:"audit"`
	Notes     []string           `json:"notes"`
}

// likeTraining returns the input with what the model remembers in place of what is not given.
func (in Input) likeTraining(m *model.Model) Input {
	in.Options = m.ReadOptions(in.Options)
	in.TimeFormat = cmp.Or(in.TimeFormat, m.Schema.TimeFormat)
	if in.Normal == nil && in.Attack == nil && in.Ignore == nil && (in.Label == "" || table.Key(in.Label) == table.Key(m.Schema.Label)) {
		in.Rule = m.Schema.Rule
	}
	return in
}

// preferTraining returns the stage that gives each role to the column that had it in training, if that is present.
func (l *Log) preferTraining(m *model.Model) func() error {
	return func() error {
		if m == nil {
			return nil
		}
		in := l.input
		for flag, name := range map[*string]string{&in.Label: m.Schema.Label, &in.Family: m.Schema.Family, &in.Time: m.Schema.Time} {
			if *flag == "" && name != "" && l.Find(name) >= 0 {
				*flag = name
			}
		}
		if m.Schema.Time == "" && in.Time == "" {
			in.Time = role.None
		}
		return nil
	}
}

// Evaluate judges scores on labelled logs.
func Evaluate(ctx context.Context, paths []string, o *EvalOptions) (_ *Verdict, err error) {
	defer spill.Catch(&err)
	if err := (OperatingPoint{MinScore: o.MinScore}).check(); err != nil {
		return nil, err
	}
	input, m := o.Input, o.Model
	if m != nil {
		input = input.likeTraining(m)
	}
	// Another tool's scores may need more digits than a cell has.
	input.Only, input.Wide = nil, o.ScoreColumn != "" || o.AgainstColumn != ""
	l, err := load(ctx, paths, o.TrainedOn, &input)
	if err != nil {
		return nil, err
	}
	v, err := l.evaluate(len(paths), o)
	return v, l.fault(err)
}

func (l *Log) evaluate(paths int, o *EvalOptions) (*Verdict, error) {
	m := o.Model
	if err := cmp.Or(l.preferTraining(m)(), l.readLabels()); err != nil {
		return nil, err
	}
	if err := l.readClock(); err != nil && o.Time != "" {
		return nil, err
	} else if err != nil { // only the figures by time need it
		l.notef("The clock is not used: %v.", err)
	}
	rows := l.labelled(0, paths)
	if guessed := l.input.Normal == nil && l.input.Attack == nil; len(rows) == 0 || guessed && m == nil && l.Labels.Count(role.Normal) == 0 && len(l.Labels.Values) > 1 {
		return nil, fmt.Errorf("column %q: none of %s is known to mean normal traffic; name it with --normal", l.nameOf(role.Label), l.Labels.List())
	}
	v := &Verdict{Ignored: l.leadingRows - len(rows), Surprises: map[string]int{}, Audit: &Audit{Giveaways: []audit.Giveaway{}}}
	l.noteNewLabels(m)
	rows, err := l.withKeys(m, rows)
	if err != nil {
		return nil, err
	}
	var threshold *float64 // a copy, as reading a column may move it
	if o.MinScore != nil {
		threshold, v.Threshold = new(*o.MinScore), new(float32(*o.MinScore))
	} else if m != nil {
		v.Threshold = &m.Threshold
	}
	scores, err := l.scoresOf(m, "--score-column", o.ScoreColumn, rows, threshold, &v.Surprises)
	if err != nil {
		return nil, err
	}
	s := l.judged(m, rows, scores, o.BaseRate, o.Seed)
	if threshold != nil {
		s.Threshold = new(float32(*threshold))
	}
	judged := spill.Must(metric.Evaluate(s))
	v.Evaluation = judged.Evaluation
	if o.Against != nil || o.AgainstColumn != "" {
		other, err := l.scoresOf(o.Against, "--against-column", o.AgainstColumn, rows, nil, new(map[string]int))
		if err != nil {
			return nil, err
		}
		v.Against = spill.Must(judged.Compare(cmp.Or(o.AgainstColumn, o.AgainstName), other))
	}
	if m != nil {
		v.Note, v.Budget = m.Note, budgetOf(m, v.Evaluation)
		if l.audit(v, judged.Ranking, m, rows, l.labelled(paths, math.MaxInt)); threshold != nil {
			v.Budget.Rule, v.Budget.PromisedRate, v.Budget.PromisedPerDay = "the score given", metric.Undefined, metric.Undefined
		}
	}
	if v.Audit.explain(v.Evaluation); o.Against != nil {
		var rival Audit
		if rival.checkOrder(l, rows, o.Against.Training.Until); rival.NotAfter != nil && *rival.NotAfter {
			v.Audit.Warnings = append(v.Audit.Warnings, fmt.Sprintf("The judged records are not all later than the training of %s, so the comparison may flatter it.", o.AgainstName))
		}
	}
	v.Repairs, v.Notes = l.Repairs.Describe(), append([]string{}, l.Notes...)
	return v, nil
}

// noteNewLabels says how a value is read that training did not have, if the user's own rule decides it.
func (l *Log) noteNewLabels(m *model.Model) {
	rule := l.input.Rule
	if m == nil || rule.Normal == nil && rule.Attack == nil {
		return
	}
	var surprising []string
	for _, v := range l.Labels.Values {
		if usual := (role.Rule{}).Meaning(v.Value).String(); usual != v.Meaning && !rule.Names(v.Value) && !slices.Contains(m.Schema.Values, v.Value) {
			surprising = append(surprising, fmt.Sprintf("%.40q as %s", v.Value, v.Meaning))
		}
	}
	if surprising != nil {
		l.notef("By --normal and --attack, labels that training did not have are read so: %s. Give those flags again if that is wrong.", strings.Join(surprising[:min(len(surprising), 10)], ", "))
	}
}

// withKeys refuses JSON records of another kind than the model knows, or leaves them out as bad lines.
func (l *Log) withKeys(m *model.Model, rows []int32) (_ []int32, err error) {
	if m == nil || !slices.ContainsFunc(l.Files, func(f *table.File) bool { return f.Keyed }) {
		return rows, nil
	}
	b := m.Encoder.Bind(l.Layout())
	rows = slices.DeleteFunc(rows, func(i int32) bool {
		bad := m.CheckKeys(b, l.Row(int(i)))
		if bad == nil || !l.fileOf(int(i)).Keyed {
			return false
		}
		if l.Repairs[table.SkippedLine]++; err == nil && !l.input.SkipBad {
			err = l.ErrorAt(int(i), fmt.Errorf("%w; pick records with --where, or pass --skip-bad-lines", bad))
		}
		return true
	})
	if err == nil && len(rows) == 0 {
		err = errors.New("no record has the fields that the model needs")
	}
	return rows, err
}

// scoresOf scores the rows with a model or, if that is nil, reads them from a column.
func (l *Log) scoresOf(m *model.Model, flag, column string, rows []int32, threshold *float64, surprises *map[string]int) (scores []float32, err error) {
	if m != nil {
		if err = l.admit(m); err == nil {
			scores, *surprises = l.score(m, rows)
		}
		return scores, err
	}
	c, err := role.Named(l.Table, flag, column)
	if err != nil {
		return nil, err
	}
	values := pick(l.Space, l.Wide(c), rows)
	if k := slices.IndexFunc(values, math.IsNaN); k >= 0 {
		return nil, l.ErrorAt(int(rows[k]), fmt.Errorf("column %q: %q is not a score; give every labelled record a number", l.Columns[c].Name, l.Row(int(rows[k]))[c].Spell(l.Columns[c].Texts)))
	}
	return metric.Narrow(l.Space, values, threshold)
}

func (l *Log) audit(v *Verdict, ranking *metric.Ranking, m *model.Model, rows, trained []int32) {
	columns := slices.DeleteFunc(slices.Clone(m.Encoder.Bind(l.Layout()).Sources), func(c int) bool { return c < 0 })
	a, duplicates := v.Audit, audit.FindDuplicates(l.Table, columns, l.input.Threads)
	a.Giveaways, a.Conflicts = audit.Giveaways(l.Table, rows, l.IsAttack, columns, l.input.Threads), duplicates.Conflicts(l.IsAttack, rows, trained)
	if a.Leans = l.leans(m, rows, ranking); len(trained) > 0 {
		a.Overlap = duplicates.Overlap(ranking, rows, trained)
	}
	a.checkOrder(l, rows, m.Training.Until)
}
