// Package tune trains several settings on one prepared log, and chooses among them on the validation period.
package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/mlp"
)

// Options say what to try. Without Try, it searches.
type Options struct {
	Try       []Axis
	Trials    int           // the most that a search trains; zero selects DefaultTrials
	TimeLimit time.Duration // zero selects none for a grid, and DefaultTimeLimit for a search
	OnTrial   func(done, planned int, best metric.Figure)
}

// The bounds of a search.
const (
	DefaultTimeLimit = time.Minute
	DefaultTrials    = 120
)

// Trial is one set of settings that was trained.
type Trial struct {
	Settings pipeline.Settings `json:"settings"` // those that tune set
	Outcome  string            `json:"outcome"`
	ValidAP  metric.Figure     `json:"valid_ap"`
	Training pipeline.Training `json:"training"`

	plan   *pipeline.Plan
	fitted *pipeline.Fitted // nil unless it finished and may still be chosen
	err    error
}

// Result is the winner's report, with every trial, best first.
type Result struct {
	*pipeline.Report
	Trials []*Trial `json:"trials"`
}

// The outcomes of a trial that did not fail.
const (
	Chosen   = "chosen"
	Averaged = "chosen, as part of an average"
	Finished = "finished"
	Dropped  = "dropped early"
	Cut      = "cut short by the time limit"
)

var errWeak, errTimeUp = errors.New(Dropped), errors.New(Cut)

// tuner is the state of one run.
type tuner struct {
	*Options
	job     *pipeline.Job
	planned int

	mutex   sync.Mutex
	done    []*Trial
	failure error // of the disk or the cluster, as opposed to one trial
}

// Run reads and encodes the logs once, trains the trials on all cores, and shows the test period to the winner
// alone. If ctx is cancelled, it returns the context's error with the best model so far.
func Run(ctx context.Context, paths []string, base *pipeline.Options, o *Options) (_ *model.Model, _ *Result, err error) {
	defer spill.Catch(&err)
	limit, candidates := o.TimeLimit, []pipeline.Settings(nil)
	if len(o.Try) == 0 && o.Trials == 0 {
		limit = cmp.Or(limit, DefaultTimeLimit)
	} else if len(o.Try) > 0 {
		candidates = grid(o.Try, base.Settings)
	}
	if len(candidates) > maxGrid {
		return nil, nil, pipeline.Usagef("--try gives more than %d combinations; try fewer values", maxGrid)
	}
	if name := idle(o.Try, base.Settings, candidates); name != "" {
		return nil, nil, pipeline.Usagef("%s has no effect on any trial; leave it out, or try a learner or optimizer that reads it", name)
	}
	for k := range max(len(candidates), 1) {
		settings := base.Settings
		if candidates != nil {
			settings = merged(settings, candidates[k])
		}
		if _, err := settings.Plan(pipeline.Size{}, base.From); err != nil {
			return nil, nil, err
		}
	}
	began := time.Now()
	j, err := pipeline.Prepare(ctx, paths, base)
	if err != nil {
		return nil, nil, err
	}
	if j.Space.Spilled() || base.Cluster != nil { // reading such a log may take longer than any limit
		began = time.Now()
	}
	trialCtx := ctx
	if limit > 0 { // some time is left for judging the winner
		var cancel context.CancelFunc
		trialCtx, cancel = context.WithDeadlineCause(ctx, began.Add(limit-limit/20), errTimeUp)
		defer cancel()
	}
	t := &tuner{Options: o, job: j, planned: len(candidates)}
	var winner *pipeline.Fitted
	if candidates != nil {
		t.train(ctx, trialCtx, candidates, nil)
		winner = t.best()
	} else {
		winner, err = t.search(ctx, trialCtx)
	}
	switch {
	case err != nil || t.failure != nil:
		return nil, nil, cmp.Or(t.failure, err)
	case winner == nil:
		return nil, nil, cmp.Or(context.Cause(ctx), t.done[0].err)
	case ctx.Err() != nil:
		return j.Rescue(winner), nil, context.Cause(ctx)
	}
	if !j.Splits.Valid.Decisive() {
		j.Notes = append(j.Notes, "So the trials were not ranked.")
	}
	m, r, err := j.Finish(ctx, winner)
	return m, &Result{r, t.rank(t.done)}, err
}

// train runs trials at once. The time limit lets the very first finish an epoch, so that there is always a model.
// weak, if not nil, tells when to give up on one.
func (t *tuner) train(ctx, limited context.Context, candidates []pipeline.Settings, weak func(e mlp.Epoch, epochs int) bool) {
	threads, trials, first := parallel.Threads(t.job.Options.Threads), make([]*Trial, len(candidates)), len(t.done)
	planned := make([]pipeline.Trial, len(candidates))
	for k, settings := range candidates {
		if planned[k].Settings = merged(t.job.Options.Settings, settings); len(t.Try) == 0 { // a grid starts every trial from the same weights
			planned[k].Seed = uint64(first + k)
		}
	}
	if t.failure = t.job.FitAhead(ctx, planned); t.failure != nil {
		return
	}
	if t.job.Options.Cluster != nil { // what is done already is not cut short
		limited = ctx
	}
	parallel.Each(threads, len(candidates), func(_, k int) {
		trial, ctx := &Trial{Settings: candidates[k], Outcome: Finished, ValidAP: metric.Undefined}, ctx
		if first+k > 0 {
			ctx = limited
		}
		if ctx.Err() != nil && first+k > 0 {
			return
		}
		if trial.plan, trial.err = t.job.Plan(planned[k]); trial.err == nil {
			trial.fitted, trial.err = t.job.Fit(ctx, trial.plan, max(1, threads/len(candidates)), func(e mlp.Epoch, epochs int) error {
				if first+k == 0 && limited.Err() != nil && e.Epoch < epochs {
					return context.Cause(limited)
				}
				if weak != nil && weak(e, epochs) {
					return errWeak
				}
				return nil
			})
		}
		t.record(trial, trials, k)
	})
	t.done = append(t.done, slices.DeleteFunc(trials, func(trial *Trial) bool { return trial == nil })...)
}

// record puts a trial in its place in the round, and lets go of the models that can no longer be chosen.
func (t *tuner) record(trial *Trial, round []*Trial, k int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if round[k] = trial; trial.fitted != nil {
		trial.ValidAP, trial.Training = trial.fitted.ValidAP, trial.fitted.Training
	}
	if trial.err != nil {
		trial.Outcome = trial.err.Error()
	}
	if errors.As(trial.err, new(spill.Error)) || errors.As(trial.err, new(pipeline.SaveError)) {
		t.failure = trial.err
	}
	if trial.err != nil && len(t.done)+k > 0 { // an interrupted first trial is better than nothing
		t.discard(trial)
	}
	all, held := t.rank(slices.DeleteFunc(slices.Concat(t.done, round), func(trial *Trial) bool { return trial == nil })), map[string]int{}
	for _, other := range all {
		if other.fitted != nil && (len(t.done) == 0 || other != t.done[0]) {
			if held[other.plan.Learner]++; held[other.plan.Learner] > averaged && len(t.Try)+len(t.done) > 0 {
				t.discard(other)
			}
		}
	}
	if t.OnTrial != nil {
		t.OnTrial(len(all), t.planned, all[0].ValidAP)
	}
}

func (t *tuner) discard(trial *Trial) {
	if trial.fitted != nil {
		t.job.Discard(trial.fitted)
	}
	trial.fitted = nil
}

// rank returns the trials, best first. If the validation period is too small to choose, they stay in order.
func (t *tuner) rank(trials []*Trial) []*Trial {
	trials = slices.Clone(trials)
	slices.SortStableFunc(trials, func(a, b *Trial) int {
		if t.job.Splits.Valid.Decisive() {
			return cmp.Compare(b.ValidAP, a.ValidAP)
		}
		return 0
	})
	return trials
}

func (t *tuner) best() *pipeline.Fitted {
	for _, trial := range t.rank(t.done) {
		if trial.fitted != nil {
			trial.Outcome = Chosen
			return trial.fitted
		}
	}
	return nil
}
