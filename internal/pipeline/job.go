package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/split"
	"example.com/rarebit/internal/table"
)

// Job is a log that is read, split, and ready to be learnt from. Goroutines may fit models to it at once.
type Job struct {
	*Log
	split.Parts
	Options   *Options
	Splits    Splits
	Decisions []role.Column

	paths               int // the tables that are pooled; those of --valid and --test follow
	valid, test         period
	tables, sampleFiles []string // on a cluster: what was sampled, and the samples
	training            feature.Training
	progress            *progress
	encodings, samples  sync.Map // from a feature.Recipe or a sampleKey to a function that makes the thing once

	judgedValid, judgedTest *metric.Judged
}

// Splits describes the three periods.
type Splits struct {
	Method string `json:"-"` // time, random, or files
	Train  Tally  `json:"train"`
	Valid  Tally  `json:"valid"`
	Test   Tally  `json:"test"`
}

// Prepare reads the logs, splits them, and chooses the features.
func Prepare(ctx context.Context, paths []string, o *Options) (_ *Job, err error) {
	defer spill.Catch(&err)
	j, err := newJob(o, len(paths))
	if err != nil {
		return nil, err
	}
	if o.Checkpoint != "" {
		if j.progress, err = readCheckpoint(o.Checkpoint); err != nil {
			return nil, err
		}
	}
	files := slices.DeleteFunc(slices.Concat(paths, []string{j.valid.path, j.test.path}), func(path string) bool { return path == "" })
	if c := o.Cluster; c != nil {
		j.tables, j.progress = files, cmp.Or(j.progress, newProgress(""))
		task := &Task{Kind: sampling, Options: Options{Input: o.trainingInput()}, Normal: c.Normal}
		if o.From != nil {
			task.Options.Label = cmp.Or(o.Label, o.From.Schema.Label)
		}
		if files, err = c.runOver(ctx, task, files); err != nil {
			return nil, err
		}
		j.sampleFiles = files
	}
	if err := j.prepare(ctx, files, o.Cluster != nil); err != nil {
		return nil, err
	}
	return j, j.resume()
}

func newJob(o *Options, paths int) (j *Job, err error) {
	j = &Job{Options: o, paths: paths}
	if err = o.Check(); err == nil {
		j.valid, j.test, err = o.periods()
	}
	return j, err
}

func (o *Options) trainingInput() Input {
	input := o.Input
	if o.From != nil {
		input = input.likeTraining(o.From)
		input.Only = nil
	}
	return input
}

func (j *Job) prepare(ctx context.Context, files []string, areSamples bool) (err error) {
	input := j.Options.trainingInput()
	input.Extracts = areSamples
	if j.Log, err = load(ctx, files[:j.paths], files[j.paths:], &input); err != nil {
		return err
	}
	if areSamples {
		if counts := j.Extra(0); slices.Max(counts) > 1 { // else the sample is the table
			j.Counts = counts
		}
	}
	for _, stage := range []func() error{
		j.preferTraining(j.Options.From), j.readLabels, j.checkLabels, j.checkSample, j.readClock, j.readWeights, j.split, j.checkPeriods, j.chooseFeatures,
	} {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := stage(); err != nil {
			return j.fault(err)
		}
	}
	return nil
}

func (j *Job) split() error {
	trainPaths, valid, test := j.paths, j.valid, j.test
	rows := j.labelled(0, trainPaths)
	pooled := len(rows)
	byTime := j.Clock != nil && j.Options.Split != "random"
	switch {
	case valid.Cut == split.Cut{} && test.Cut == split.Cut{}:
		j.Train, j.Splits.Method = rows, "files"
	case byTime:
		if j.Options.SkipBad {
			rows = slices.DeleteFunc(rows, func(i int32) bool { return j.Clock.Times[i] == table.NoTime })
			j.Repairs[table.SkippedLine] += pooled - len(rows)
		} else if err := j.requireTimes(rows); err != nil {
			return err
		}
		j.Parts, j.Splits.Method = split.ByTime(j.Space, rows, j.Clock.Times, j.Counts, valid.Cut, test.Cut), "time"
	case valid.Start != nil || test.Start != nil || j.Options.Split == "time":
		return errors.New("a split by time needs a clock, and no column looks like one; name it with --time, or pass --split random")
	case j.Counts != nil:
		return errors.New("a cluster splits by time, and no column looks like a clock; name it with --time, or give --valid and --test tables")
	default:
		drop, err := j.columns("--drop", j.Options.Drop)
		if err != nil {
			return err
		}
		hashes := j.Hashes(role.Identity(j.Table, rows, j.Roles, drop), j.Options.Threads)
		twins := table.Twins(j.Space, hashes)
		spill.Free(j.Space, hashes)
		defer spill.Free(j.Space, twins)
		j.Parts, j.Splits.Method = split.AtRandom(j.Space, rows, j.IsAttack, twins, valid.Share, test.Share, j.Options.Seed), "random"
		if j.Clock == nil {
			j.notef("There is no time column, so the split is random (stratified, duplicates kept together). Expect less of the detector on later traffic.")
		} else {
			j.notef("The split is random (stratified, duplicates kept together), which lets training see the future.")
		}
	}
	if valid.path != "" {
		j.Valid, trainPaths = j.labelled(trainPaths, trainPaths+1), trainPaths+1
	}
	if test.path != "" {
		j.Test = j.labelled(trainPaths, trainPaths+1)
	}
	j.Splits.Train, j.Splits.Valid, j.Splits.Test = j.tally(j.Train), j.tally(j.Valid), j.tally(j.Test)
	for flag, empty := range map[string]bool{"--valid": valid.Start != nil && len(j.Valid) == 0, "--test": test.Start != nil && len(j.Test) == 0} {
		if empty {
			return fmt.Errorf("no record falls in the period that %s starts; `rarebit inspect` shows the clock's span", flag)
		}
	}
	return nil
}

// requireTimes refuses records that cannot be placed in time.
func (j *Job) requireTimes(rows []int32) error {
	k := slices.IndexFunc(rows, func(i int32) bool { return j.Clock.Times[i] == table.NoTime })
	if k < 0 {
		return nil
	}
	c := j.Find(j.nameOf(role.Clock))
	return j.ErrorAt(int(rows[k]), fmt.Errorf("column %q: %q is not a time; fix it, give --time-format, pass --skip-bad-lines, or do without a clock with --time none",
		j.Columns[c].Name, j.Row(int(rows[k]))[c].Spell(j.Columns[c].Texts)))
}

func (j *Job) checkPeriods() error {
	train, valid := j.Splits.Train, j.Splits.Valid
	if train.Attacks == 0 || train.Attacks == train.Records {
		remedy := "give it records of both classes"
		if j.Splits.Method == "time" {
			remedy = "start --valid and --test later, or pass --split random"
		}
		return fmt.Errorf("the training period has one class only (%d records, %d of them attacks); %s", train.Records, train.Attacks, remedy)
	}
	if !train.Decisive() {
		j.notef("The training period has only %d attacks and %d normal records, which is very little to learn from.", train.Attacks, train.Records-train.Attacks)
	}
	if valid.Records == 0 {
		j.notef("There is no validation period, so nothing chooses the epoch, lambda or threshold.")
	} else if !valid.Decisive() {
		j.notef("The validation period has %d attacks and %d normal records. With under %d of either, its labels choose no epoch, lambda, calibration or threshold.",
			valid.Attacks, valid.Records-valid.Attacks, fewRecords)
	}
	if j.Options.Operating.Budget != "" && valid.Records > 0 {
		if _, err := j.budgetAlerts(); err != nil {
			return err
		}
	}
	if ignored := j.ignored(); ignored > 0 {
		j.notef("%d records are left out, as their labels are empty, unknown or named by --ignore.", ignored)
	}
	return nil
}

// ignored counts the records that have no usable label.
func (l *Log) ignored() int {
	count := l.Labels.Count(role.Ignored)
	for i, standsFor := range l.Counts {
		if l.Labels.Classes[i] == role.Ignored {
			count += int(standsFor) - 1
		}
	}
	return count
}

// decide gives each column its type and role, from the given rows alone.
func (l *Log) decide(rows []int32) ([]role.Column, []table.Profile, error) {
	use, err := l.columns("--use", l.input.Use)
	if err != nil {
		return nil, nil, err
	}
	drop, err := l.columns("--drop", l.input.Drop)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range use {
		if l.Roles[c] != "" {
			return nil, nil, fmt.Errorf("--use names %q, which is the %s column and cannot be a feature", l.Columns[c].Name, l.Roles[c])
		}
	}
	e := role.Evidence{Table: l.Table, Rows: rows, Profiles: l.Profiles(rows, l.input.Threads), Roles: l.Roles, Use: use, Drop: drop}
	if l.Labels != nil {
		e.Classes = l.Labels.Classes
	}
	if _, _, ok := l.span(rows); ok {
		e.Times = l.Clock.Times
	}
	return e.Columns(), e.Profiles, nil
}

func (j *Job) chooseFeatures() (err error) {
	const mostAttacks = 1 << 13
	classes, _ := table.SpreadClasses(j.Train, j.IsAttack, mostAttacks)
	j.training = feature.Training{Table: j.Table, Rows: j.Train, Sampled: j.SampleRows(j.Train), Attacks: classes[1], IsAttack: j.IsAttack, Threads: j.Options.Threads}
	if j.Decisions, j.training.Profiles, err = j.decide(j.Train); err != nil {
		return err
	}
	if j.Counts != nil { // the encoder's histograms must describe the traffic, not the sample
		j.training.Sampled = j.SampleRows(j.representative(j.Train))
		for c, cells := range j.Gather(j.training.Sampled) {
			j.training.Profiles[c].Sample = cells
		}
	}
	if from := j.Options.From; from != nil {
		j.inherit(from.Encoder)
		return j.admit(from)
	}
	for c, d := range j.Decisions {
		if d.Role != role.Feature {
			continue
		}
		j.training.Sources = append(j.training.Sources, feature.Source{Column: c, IsNumber: d.Type == role.Number})
		if d.Strays > 0 {
			j.notef("Column %q holds numbers, but %d training cells are text. They are read as missing.", d.Name, d.Strays)
		}
		if err := j.requireColumn(c); err != nil {
			return err
		}
	}
	if len(j.training.Sources) == 0 && j.SparseWidth == 0 {
		return errors.New("no column is left to learn from; `rarebit inspect` says why, and --use brings one back")
	}
	return nil
}

// requireColumn refuses a validation or test file that lacks a feature, and notes a training file that does.
func (j *Job) requireColumn(c int) error {
	for _, file := range j.Files {
		if file.Has[c] || file.Keyed || file.Rows == 0 {
			continue
		}
		if !slices.ContainsFunc(j.Train, func(i int32) bool { return int(i) >= file.First && int(i) < file.First+file.Rows }) {
			return &table.Error{File: file.Name, Err: fmt.Errorf("there is no column %q, which training uses; add it, or leave it out with --drop", j.Columns[c].Name)}
		}
		j.notef("%s has no column %q, which is read as missing there.", file.Name, j.Columns[c].Name)
		break
	}
	return nil
}

// inherit makes the features those of an earlier model.
func (j *Job) inherit(e *feature.Encoder) {
	sources := e.Bind(j.Layout()).Sources
	for c := range j.Decisions {
		switch d := &j.Decisions[c]; {
		case slices.Contains(sources, c):
			d.Role, d.Reason, j.training.Sources = role.Feature, "", append(j.training.Sources, feature.Source{Column: c})
		case d.Role == role.Feature:
			d.Role, d.Reason = role.Dropped, "not in the earlier model"
		}
	}
}

func (j *Job) featureColumns() []int {
	columns := make([]int, len(j.training.Sources))
	for k, source := range j.training.Sources {
		columns[k] = source.Column
	}
	return columns
}
