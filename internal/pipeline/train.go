package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"example.com/rarebit/internal/audit"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Report is all that a training run found.
type Report struct {
	Note     string            `json:"note,omitempty"`
	Records  int               `json:"records"`
	Attacks  int               `json:"attacks"`
	Ignored  int               `json:"ignored"`
	Label    string            `json:"label"`
	Time     string            `json:"time,omitempty"`
	Features []string          `json:"features"`
	Dropped  map[string]string `json:"dropped"`
	Repairs  map[string]int    `json:"repairs"`
	Split    string            `json:"split"`
	Splits   Splits            `json:"splits"`

	Learner   string   `json:"learner"`
	Settings  Settings `json:"settings"`
	Threshold float32  `json:"threshold"`
	Training  Training `json:"training"`

	Valid     *metric.Evaluation `json:"valid"`
	Test      *metric.Evaluation `json:"test"`
	Baseline  *Baseline          `json:"baseline"`
	Budget    *Budget            `json:"budget"`
	Surprises map[string]int     `json:"unseen_values"` // in the test period, by column
	Audit     *Audit             `json:"audit"`
	Notes     []string           `json:"notes"`
}

// Baseline is logistic regression on the same features and periods.
type Baseline struct {
	Learner string             `json:"learner"`
	Lambda  float64            `json:"lambda"`
	Valid   *metric.Comparison `json:"valid"`
	Test    *metric.Comparison `json:"test"`
}

// Train does the whole job. If ctx is cancelled during fitting, it returns the context's error together
// with the best model so far, and no report.
func Train(ctx context.Context, paths []string, o *Options) (*model.Model, *Report, error) {
	if _, err := o.Settings.Plan(Size{}, o.From); err != nil {
		return nil, nil, err
	}
	j, err := Prepare(ctx, paths, o)
	if err != nil {
		return nil, nil, err
	}
	plan, err := j.Plan(Trial{Settings: o.Settings})
	if err != nil {
		return nil, nil, err
	}
	f, err := j.Fit(ctx, plan, o.Threads, o.OnEpoch)
	if f == nil {
		return nil, nil, err
	}
	if err != nil {
		return j.Rescue(f), nil, err
	}
	return j.Finish(ctx, f)
}

// Rescue makes a model of an interrupted fit, without test figures. It returns nil if no true threshold can be had.
func (j *Job) Rescue(f *Fitted) (m *model.Model) {
	defer spill.Catch(new(error))
	if j.progress.flush(); j.Counts != nil {
		return nil
	}
	described := j.describe(f)
	j.operate(described, f)
	return described
}

// describe gives a fitted network all that its file holds of training.
func (j *Job) describe(f *Fitted) *model.Model {
	m := &model.Model{
		Learner: f.Plan.Learner, Note: j.Options.Note, Encoder: f.Encoder, Network: f.Network, Calibration: f.Calibration,
		Settings: f.Plan.Settings.With(Settings{"seed": strconv.FormatUint(j.Options.Seed, 10)}),
		Schema: model.Schema{
			Header: j.Files[0].Header, Label: j.nameOf(role.Label), Rule: j.input.Rule,
			Time: j.nameOf(role.Clock), TimeFormat: j.input.TimeFormat, Where: j.input.Where,
		},
		Promise:  model.Promise{AlertRate: metric.Undefined, AlertsPerDay: metric.Undefined},
		Training: model.Training{Records: j.Splits.Train.Records, Attacks: j.Splits.Train.Attacks, Families: j.trainedFamilies()},
	}
	if f.Training.Lambda > 0 {
		m.Settings["lambda"] = strconv.FormatFloat(f.Training.Lambda, 'g', -1, 64)
	}
	if m.Schema.Header == nil {
		m.Schema.Header = append(f.Encoder.Columns(), m.Schema.Label)
	}
	for _, count := range table.Tally(pick(j.Space, j.Cells(j.Labels.Column), j.Train)) {
		m.Schema.Values = append(m.Schema.Values, count.Cell.Spell(j.Columns[j.Labels.Column].Texts))
	}
	if j.Families != nil {
		m.Schema.Family = j.Columns[j.Families.Column].Name
	}
	if _, last, ok := j.span(j.Train, j.Valid); ok {
		m.Training.Until = &last
	}
	if from := j.Options.From; from != nil && from.Training.Until != nil {
		m.Training.Until = new(max(*from.Training.Until, *cmp.Or(m.Training.Until, from.Training.Until)))
	}
	return m
}

// operate sets the threshold on the validation period.
func (j *Job) operate(m *model.Model, f *Fitted) {
	if m.Threshold, m.Promise.Rule = j.threshold(f); len(j.Valid) > 0 {
		j.judgedValid = j.evaluate(m, j.Valid, f.ValidScores)
		m.Valid = j.judgedValid.Evaluation
		m.Promise.AlertRate, m.Promise.AlertsPerDay = m.Valid.Alerts/metric.Figure(len(j.Valid)), m.Valid.AlertsPerDay
	}
}

func (j *Job) trainedFamilies() []string {
	seen := map[string]bool{}
	if j.Options.From != nil {
		for _, name := range j.Options.From.Training.Families {
			seen[name] = true
		}
	}
	if j.Families != nil {
		met := make([]bool, len(j.Families.Names)+1)
		for _, i := range j.Train {
			met[j.Families.Of[i]+1] = true
		}
		for k, name := range j.Families.Names {
			if met[k+1] {
				seen[name] = true
			}
		}
	}
	return append([]string{}, slices.Sorted(maps.Keys(seen))...)
}

func (j *Job) evaluate(m *model.Model, rows []int32, scores []float32) *metric.Judged {
	return spill.Must(metric.Evaluate(j.judged(m, rows, scores, j.Options.BaseRate, j.Options.Seed)))
}

// Finish sets the threshold, and only then looks at the test period.
func (j *Job) Finish(ctx context.Context, f *Fitted) (_ *model.Model, _ *Report, err error) {
	defer spill.Catch(&err)
	m, splits := j.describe(f), j.Splits
	j.operate(m, f)
	r := &Report{
		Note: m.Note, Records: splits.Train.Records + splits.Valid.Records + splits.Test.Records, Attacks: splits.Train.Attacks + splits.Valid.Attacks + splits.Test.Attacks,
		Label: m.Schema.Label, Time: m.Schema.Time, Features: f.Encoder.Names(), Dropped: map[string]string{}, Repairs: j.Repairs.Describe(),
		Split: splits.Method, Splits: splits, Learner: m.Learner, Settings: m.Settings, Threshold: m.Threshold, Training: f.Training,
		Valid: m.Valid, Surprises: map[string]int{}, Audit: new(Audit),
	}
	if r.Ignored = j.Rows - r.Records; j.Counts != nil {
		r.Ignored = j.ignored()
	}
	if most := j.perClassInMemory(); j.Space.Spilled() && m.Learner != MLP && most < min(cmp.Or(f.Plan.Network.PerClass, len(j.Train)), len(j.Train)) {
		j.notef("The solver was given a weighted sample of at most %d records of each class. More --memory allows more.", most)
	}
	for _, d := range j.Decisions {
		if d.Role == role.Dropped {
			r.Dropped[d.Name] = d.Reason
		}
	}
	if c := f.Training.Converged; c != nil && !*c {
		j.notef("The solver ran out of iterations at lambda %g before its duality gap closed. A larger --lambda converges sooner.", f.Training.Lambda)
	}

	var duplicates audit.Duplicates
	var linear *Fitted
	var linearScores []float32
	stages := []func(){
		func() { j.scoreTest(m, r) },
		func() {
			duplicates = audit.FindDuplicates(j.Table, j.featureColumns(), j.Options.Threads)
			r.Audit.Conflicts = duplicates.Conflicts(j.IsAttack, j.Train, j.Valid, j.Test)
			r.Audit.Giveaways = audit.Giveaways(j.Table, j.Train, j.IsAttack, j.featureColumns(), j.Options.Threads)
		},
		func() {
			if m.Learner == MLP && j.Options.Baseline != "none" && len(j.Valid)+len(j.Test) > 0 {
				linear, linearScores, err = j.baseline(ctx, f)
			}
		},
	}
	if spill.Each(len(stages), len(stages), func(_, k int) { stages[k]() }); r.Test != nil {
		r.Audit.Overlap = duplicates.Overlap(j.judgedTest.Ranking, j.Test, j.Train, j.Valid)
	}
	if r.Audit.explain(r.Test); m.Valid != nil && j.Options.Valid != "" && duplicates.Overlap(j.judgedValid.Ranking, j.Valid, j.Train).Records == len(j.Valid) {
		j.notef("Every validation record also occurs in training, so it cannot choose the epoch or the threshold well.")
	}
	if err == nil && linear != nil {
		r.Baseline = j.compareWith(linear.Training.Lambda, linear.ValidScores, linearScores)
	}
	if j.Counts != nil && err == nil && len(j.Valid)+len(j.Test) > 0 {
		err = j.judgeWhole(ctx, f, linear, m, r)
	}
	if err != nil && j.Counts != nil { // its threshold is only the sample's
		return nil, nil, err
	} else if err != nil {
		return m, nil, err
	}
	r.Notes = append([]string{}, j.Notes...)
	return m, r, nil
}

// scoreTest judges the test period, and finds what the highest scores lean on.
func (j *Job) scoreTest(m *model.Model, r *Report) {
	if len(j.Test) > 0 {
		var scores []float32
		scores, r.Surprises = j.score(m, j.Test)
		j.judgeTest(m, r, scores)
		r.Audit.Leans = j.leans(m, j.Test, j.judgedTest.Ranking)
	} else if m.Valid != nil {
		r.Audit.Leans = j.leans(m, j.Valid, j.judgedValid.Ranking)
	}
}

func (j *Job) judgeTest(m *model.Model, r *Report, scores []float32) {
	j.judgedTest = j.evaluate(m, j.Test, scores)
	m.Test = j.judgedTest.Evaluation
	r.Test, r.Budget = m.Test, budgetOf(m, m.Test)
	r.Audit.checkOrder(j.Log, j.Test, m.Training.Until)
}

func (j *Job) compareWith(lambda float64, validScores, testScores []float32) *Baseline {
	compare := func(e *metric.Judged, scores []float32) *metric.Comparison {
		if e == nil {
			return nil
		}
		return spill.Must(e.Compare("the logistic baseline", scores))
	}
	return &Baseline{Logistic, lambda, compare(j.judgedValid, validScores), compare(j.judgedTest, testScores)}
}

// baseline fits logistic regression to a network's features, and scores the test period with it.
func (j *Job) baseline(ctx context.Context, f *Fitted) (linear *Fitted, testScores []float32, err error) {
	const perClass = 21_000 // keeps the baseline a small part of the run
	plan, err := Settings{"learner": Logistic, "per-class": strconv.Itoa(perClass)}.Plan(Size{}, nil)
	if err != nil {
		return nil, nil, err
	}
	plan.Encoding = f.Plan.Encoding
	if linear, err = j.Fit(ctx, plan, j.Options.Threads, nil); err == nil {
		testScores, _ = j.score(&model.Model{Encoder: linear.Encoder, Network: linear.Network}, j.Test)
	}
	return linear, testScores, err
}
