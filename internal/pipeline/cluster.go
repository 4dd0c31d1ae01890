package pipeline

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/split"
)

// Cluster runs tasks on other machines. This process learns from a sample of each table that they draw,
// and judges by the scores that they give to every record of the later periods.
type Cluster struct {
	Run    func(ctx context.Context, r *Request) error
	Folder string // private, and removed by the caller
	Slots  int    // tasks that run at once
	Normal int    // how many normal records to sample from each table

	files int
}

// Request asks for `rarebit task` to be run on each part of a table, or else a number of times.
type Request struct {
	Files []string `json:"files"` // to ship to one folder; the first is the Task
	Table string   `json:"table,omitempty"`
	Count int      `json:"count,omitempty"`
	Into  string   `json:"into"` // the file that gets the tasks' outputs, in order
}

// run returns the file of the outputs.
func (c *Cluster) run(ctx context.Context, task *Task, r Request) (string, error) {
	text, err := json.Marshal(task)
	if err != nil {
		return "", err
	}
	c.files++
	name := filepath.Join(c.Folder, fmt.Sprint(filepath.Base(c.Folder), "-", task.Kind, "-", c.files)) // Spark ships a name only once
	if err := os.WriteFile(name+".json", text, 0o600); err != nil {
		return "", err
	}
	r.Files, r.Into = append([]string{name + ".json"}, r.Files...), name
	return name, c.Run(ctx, &r)
}

// runOver returns a file of outputs for each table.
func (c *Cluster) runOver(ctx context.Context, task *Task, tables []string) (outputs []string, err error) {
	outputs = make([]string, len(tables))
	for k, path := range tables {
		if outputs[k], err = c.run(ctx, task, Request{Table: path}); err != nil {
			return nil, err
		}
		if info, err := os.Stat(outputs[k]); err == nil && info.Size() == 0 {
			return nil, fmt.Errorf("%s has no records; check the path, and any --where", path)
		}
	}
	return outputs, nil
}

// checkSample requires that the tasks kept what this process takes for attacks.
func (j *Job) checkSample() error {
	for i, count := range j.Counts {
		if count != 1 && j.IsAttack(int32(i)) {
			return errors.New("the table's parts disagree on which column is the label; name it with --label")
		}
	}
	return nil
}

// representative thins a sample's rows until each stands for as many records.
func (l *Log) representative(rows []int32) (thinned []int32) {
	var step, due float32
	for _, i := range rows {
		step = max(step, l.Counts[i])
	}
	for _, i := range rows {
		if due -= l.Counts[i]; due < 0 {
			thinned, due = append(thinned, i), due+step
		}
	}
	return thinned
}

// FitAhead has the cluster, if there is one, train these settings, so that Fit finds them done.
func (j *Job) FitAhead(ctx context.Context, trials []Trial) (err error) {
	c := j.Options.Cluster
	if c == nil {
		return nil
	}
	task := &Task{Kind: fitting, Options: *j.Options, Trials: trials, Paths: j.paths}
	task.Options.Extracts = true
	if task.Samples = slices.Clone(j.sampleFiles); j.Options.From != nil {
		if task.Models, err = marshal(j.Options.From); err != nil {
			return err
		}
	}
	for k, path := range task.Samples {
		task.Samples[k] = filepath.Base(path)
	}
	output, err := c.run(ctx, task, Request{Files: j.sampleFiles, Count: min(len(trials), 4*c.Slots)})
	if err != nil {
		return err
	}
	file, err := os.Open(output)
	if err != nil {
		return err
	}
	defer file.Close()
	for r := bufio.NewReader(file); ; {
		var fits map[string]*savedFit
		if err := gob.NewDecoder(r).Decode(&fits); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		maps.Copy(j.progress.Fits, fits)
	}
}

func marshal(models ...*model.Model) (files [][]byte, err error) {
	files = make([][]byte, len(models))
	for k := 0; k < len(models) && err == nil; k++ {
		files[k], err = models[k].Marshal()
	}
	return files, err
}

// scoreWhole returns a job that has every record of the validation and test periods: their labels, times and
// families, and as Extra their score by each model.
func (j *Job) scoreWhole(ctx context.Context, models ...*model.Model) (_ *Job, err error) {
	in := *j.input
	in.Label, in.Family, in.Time, in.Weight, in.Habits = j.nameOf(role.Label), role.None, role.None, "", 0
	if j.Families != nil {
		in.Family = j.Columns[j.Families.Column].Name
	}
	if j.Clock != nil {
		in.Time, in.Habits = j.nameOf(role.Clock), j.Clock.Habits
	}
	task := &Task{Kind: scoring, Options: Options{Input: in}}
	if task.Models, err = marshal(models...); err != nil {
		return nil, err
	}
	valid, test := j.valid, j.test
	for k, p := range []*period{&test, &valid} { // the cuts are where the sample had them
		if first, _, ok := j.span([][]int32{j.Test, j.Valid}[k]); ok && p.path == "" {
			p.Cut, task.From = split.Cut{Start: &first}, &first
		} else {
			p.Cut = split.Cut{}
		}
	}
	var pooled, further []string
	if task.From != nil {
		if pooled, err = j.Options.Cluster.runOver(ctx, task, j.tables[:j.paths]); err != nil {
			return nil, err
		}
	}
	task.From = nil
	if further, err = j.Options.Cluster.runOver(ctx, task, j.tables[j.paths:]); err != nil {
		return nil, err
	}
	l, err := load(ctx, pooled, further, &in)
	if err != nil {
		return nil, err
	}
	whole := &Job{Log: l, Options: j.Options, paths: len(pooled), valid: valid, test: test}
	for _, stage := range []func() error{l.readLabels, l.readClock, whole.split} {
		if err := stage(); err != nil {
			return nil, l.fault(err)
		}
	}
	return whole, nil
}

// judgeWhole replaces the threshold and the figures that the sample gave by those of the whole periods.
func (j *Job) judgeWhole(ctx context.Context, f, linear *Fitted, m *model.Model, r *Report) error {
	models := []*model.Model{m}
	if linear != nil {
		models = append(models, j.describe(linear))
	}
	whole, err := j.scoreWhole(ctx, models...)
	if err != nil {
		return err
	}
	estimated, exact := j.Splits, &whole.Splits
	exact.Method, exact.Train = estimated.Method, estimated.Train
	exact.Train.Records = r.Records - exact.Valid.Records - exact.Test.Records // the sample's counts add up to the true ones
	r.Splits, m.Training.Records = *exact, exact.Train.Records
	if _, last, ok := whole.span(whole.Valid); ok && m.Training.Until != nil {
		m.Training.Until = new(max(last, *m.Training.Until))
	}

	scores := whole.Extra(0)
	whole.operate(m, &Fitted{Calibration: f.Calibration, ValidScores: pick(whole.Space, scores, whole.Valid)})
	if r.Threshold, r.Valid = m.Threshold, m.Valid; len(whole.Test) > 0 {
		whole.judgeTest(m, r, pick(whole.Space, scores, whole.Test))
	}
	if linear != nil {
		scores := whole.Extra(1)
		r.Baseline = whole.compareWith(linear.Training.Lambda, pick(whole.Space, scores, whole.Valid), pick(whole.Space, scores, whole.Test))
	}
	overlap := r.Audit.Overlap
	r.Audit.Overlap, r.Surprises = nil, map[string]int{}
	if r.Audit.explain(r.Test); overlap != nil && overlap.Records > 0 {
		r.Audit.Warnings = append(r.Audit.Warnings, fmt.Sprintf("At least %d test records also occur in training or validation, among them %s of the attacks. That flatters the figures.",
			overlap.Records, metric.Figure(float64(overlap.Attacks)/float64(max(exact.Test.Attacks, 1))).Percent()))
	}
	j.notef("Training saw every attack and a weighted sample of the normal records: %d records in all. The threshold and the figures come from the whole periods, and the search for duplicates from the sample.", len(j.Train))
	for _, note := range whole.Notes {
		if !slices.Contains(j.Notes, note) {
			j.Notes = append(j.Notes, note)
		}
	}
	return nil
}
