package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// The kinds of task.
const (
	sampling = "sample"
	scoring  = "score"
	fitting  = "fit"
)

// Task is what a cluster's worker does. It travels as JSON, between processes of one build.
type Task struct {
	Kind    string
	Options Options
	Models  [][]byte // to score with, or the one to continue from

	Normal int    // for sampling: how many normal records to keep of the whole table
	From   *int64 // for scoring: the earliest time

	// For fitting: the samples of the tables, of which the first Paths are pooled.
	Trials  []Trial
	Samples []string
	Paths   int
}

// Trial is settings to train, with the seed that varies the run's.
type Trial struct {
	Settings Settings
	Seed     uint64
}

// Assignment is one worker's share of a task.
type Assignment struct {
	Folder  string // of the shipped files
	File    string // to read; empty for fitting
	Part    table.Part
	Share   float64 // of the table's bytes
	Threads int
	Space   *spill.Space
}

// Do writes the task's output to w.
func (t *Task) Do(ctx context.Context, w io.Writer, a *Assignment) (err error) {
	defer spill.Catch(&err)
	in := &t.Options.Input
	in.Threads, in.Space = a.Threads, a.Space
	models := make([]*model.Model, len(t.Models))
	for k, file := range t.Models {
		if models[k], err = model.Read(bytes.NewReader(file)); err != nil {
			return err
		}
	}
	if t.Kind == fitting {
		t.Options.From = append(models, nil)[0]
		return t.fit(ctx, w, a)
	}
	in.Part, in.Extracts = a.Part, false
	l, err := load(ctx, []string{a.File}, nil, in)
	if errors.As(err, new(table.EmptyError)) {
		return nil
	} else if err != nil {
		return err
	}
	if t.Kind == sampling {
		in.Family = role.None
		if err := l.readLabels(); err != nil {
			return l.fault(err)
		}
		return l.writeSample(w, int(math.Ceil(a.Share*float64(t.Normal))))
	}
	return l.fault(l.writeScores(w, models, t.From))
}

// writeSample keeps every attack, and one record from each of about size stretches of the others. Each comes with
// the length of its stretch, so the counts add up to the true ones over any period.
func (l *Log) writeSample(w io.Writer, size int) error {
	const exactCount = 1 << 24 // in float32
	var pickers [3]table.Picker
	for class := range pickers {
		total := l.Labels.Count(role.Class(class))
		limit := max(size, total/exactCount+1)
		if role.Class(class) == role.Attack {
			limit = total
		}
		pickers[class] = table.NewPicker(total, limit)
	}
	rows, counts := spill.MustMake[int32](l.Space, l.Rows)[:0], spill.MustMake[float32](l.Space, l.Rows)[:0]
	for i, class := range l.Labels.Classes {
		if count := pickers[class].Next(); count > 0 {
			rows, counts = append(rows, int32(i)), append(counts, float32(count))
		}
	}
	return l.Extract(w, rows, nil, counts)
}

// writeScores keeps the records from a time on, and those that have none.
func (l *Log) writeScores(w io.Writer, models []*model.Model, from *int64) error {
	if err := cmp.Or(l.readLabels(), l.readClock(), l.admit(models[0])); err != nil {
		return err
	}
	rows := spill.MustMake[int32](l.Space, l.Rows)[:0]
	for i := range l.Rows {
		if from == nil || l.Clock.Times[i] >= *from || l.Clock.Times[i] == table.NoTime {
			rows = append(rows, int32(i))
		}
	}
	scores := make([][]float32, len(models))
	for k, m := range models {
		scores[k], _ = l.score(m, rows)
	}
	var columns []int
	for c := range l.Roles {
		columns = append(columns, c)
	}
	return l.Extract(w, rows, columns, scores...)
}

// fit trains the worker's share of the trials. One that fails is left out, for the driver to meet the same error.
func (t *Task) fit(ctx context.Context, w io.Writer, a *Assignment) error {
	files := slices.Clone(t.Samples)
	for k, name := range files {
		files[k] = filepath.Join(a.Folder, name)
	}
	j, err := newJob(&t.Options, t.Paths)
	if err != nil {
		return err
	}
	j.progress = newProgress("")
	if err := j.prepare(ctx, files, true); err != nil {
		return err
	}
	for k := a.Part.Index; k < len(t.Trials) && ctx.Err() == nil; k += max(a.Part.Count, 1) {
		if plan, err := j.Plan(t.Trials[k]); err == nil {
			if _, err := j.fitMembers(ctx, plan, a.Threads, nil); errors.As(err, new(spill.Error)) {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := gob.NewEncoder(w).Encode(j.progress.Fits); err != nil {
		return fmt.Errorf("cannot write the models: %w", err)
	}
	return nil
}
