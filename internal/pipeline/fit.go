package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/mlp"
)

// Fitted is a trained network that has no threshold yet.
type Fitted struct {
	Plan        *Plan
	Encoder     *feature.Encoder
	Network     *mlp.Network
	Calibration metric.Calibration
	Training    Training
	ValidScores []float32
	ValidAP     metric.Figure
}

// Training is the course of a fit.
type Training struct {
	Parameters int     `json:"parameters"`
	Members    int     `json:"members"` // networks whose scores are averaged; the history is the first one's
	Epochs     int     `json:"epochs"`
	Iterations int64   `json:"iterations"`
	BestEpoch  int     `json:"best_epoch"`
	Seconds    float64 `json:"seconds"`
	// Penalized tells whether the history's train_loss includes the L2 penalty. It does for linear models.
	Penalized bool    `json:"train_loss_includes_penalty"`
	History   []Epoch `json:"history"`
	PosWeight float64 `json:"pos_weight"`

	Lambda    float64    `json:"lambda,omitempty"`
	Converged *bool      `json:"converged,omitempty"`
	Path      []PathStep `json:"lambda_path,omitempty"`
}

// Epoch is one line of the history.
type Epoch struct {
	Epoch      int           `json:"epoch"`
	Iterations int64         `json:"iterations"`
	Rate       metric.Figure `json:"rate"`
	TrainLoss  metric.Figure `json:"train_loss"`
	ValidLoss  metric.Figure `json:"valid_loss"`
	ValidAP    metric.Figure `json:"valid_ap"`
	Gap        *float64      `json:"duality_gap,omitempty"`
}

// Plan parses a trial's settings for the job's data.
func (j *Job) Plan(t Trial) (*Plan, error) {
	plan, err := t.Settings.Plan(Size{j.Splits.Train.Records, j.Splits.Train.Attacks}, j.Options.From)
	if err == nil {
		plan.Network.Seed = t.Seed
	}
	return plan, err
}

// fitMembers returns the networks that got anywhere, with what stopped them.
func (j *Job) fitMembers(ctx context.Context, plan *Plan, threads int, onEpoch func(mlp.Epoch, int) error) ([]*Fitted, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	members := make([]*Fitted, plan.Members)
	threads = parallel.Threads(threads)
	parallel.Each(threads, plan.Members, func(_, k int) {
		member, report := *plan, onEpoch
		if member.Network.Seed, member.key = j.Options.Seed+plan.Network.Seed<<32+uint64(k)<<48, plan.keyOf(k); k > 0 {
			report = nil
		}
		var err error
		if k == 0 || ctx.Err() == nil {
			members[k], err = j.fitOne(ctx, &member, max(1, threads/plan.Members), report)
		}
		if err != nil {
			stop(err)
		}
	})
	return members, context.Cause(ctx)
}

// Fit trains one model. It sees the training and validation periods only. If ctx is cancelled or onEpoch
// fails, it returns that error together with the best model so far, if there is one.
func (j *Job) Fit(ctx context.Context, plan *Plan, threads int, onEpoch func(mlp.Epoch, int) error) (_ *Fitted, err error) {
	defer spill.Catch(&err)
	began := time.Now()
	members, stopped := j.fitMembers(ctx, plan, threads, onEpoch)
	if members[0] == nil || errors.Is(stopped, mlp.ErrDiverged) || errors.As(stopped, new(spill.Error)) {
		return nil, stopped
	}
	f, err := average(slices.DeleteFunc(members, func(f *Fitted) bool { return f == nil }))
	if err != nil {
		return nil, err
	}
	f.Training.Seconds, f.Training.Parameters, f.Plan = max(f.Training.Seconds, time.Since(began).Seconds()), f.Network.Parameters(), plan
	j.validate(f, threads)
	return f, stopped
}

func (j *Job) fitOne(ctx context.Context, plan *Plan, threads int, onEpoch func(mlp.Epoch, int) error) (_ *Fitted, err error) {
	defer spill.Catch(&err)
	e, err := j.encode(plan.Encoding)
	if err != nil {
		return nil, err
	}
	f, saved := &Fitted{Plan: plan, Encoder: e.Encoder, Training: Training{Members: 1}}, j.progress.find(plan.key)
	began := time.Now()
	switch {
	case saved != nil && saved.State == nil:
		err = saved.restore(f, onEpoch)
	case plan.Learner == MLP:
		err = j.fitNetwork(ctx, f, e, threads, onEpoch)
	default:
		err = j.fitLinear(ctx, f, e, threads)
	}
	if f.Network == nil {
		return nil, err
	}
	if err == nil && (saved == nil || saved.State != nil) {
		f.Training.Seconds = time.Since(began).Seconds()
		err = j.progress.finish(plan.key, f)
	}
	return f, err
}

func (j *Job) validate(f *Fitted, threads int) {
	f.ValidScores, _ = j.scoreOn(threads, &model.Model{Encoder: f.Encoder, Network: f.Network}, j.Valid)
	attack := j.attacks(j.Valid)
	defer spill.Free(j.Space, attack)
	var counts []float32
	if j.Counts != nil {
		counts = pick(j.Space, j.Counts, j.Valid)
	}
	ranking := spill.Must(metric.RankWeighted(j.Space, f.ValidScores, attack, counts))
	defer ranking.Free()
	f.ValidAP = metric.Figure(ranking.AP())
}

// Discard gives back the room of a model that will not be used.
func (j *Job) Discard(f *Fitted) {
	spill.Free(j.Space, f.ValidScores)
	for k := range f.Plan.Members {
		j.progress.forget(f.Plan.keyOf(k))
	}
}

// validSample is the records that are scored after each epoch: fewer if training samples too.
func (j *Job) validSample(plan *Plan) sampleKey {
	switch {
	case plan.Network.PerClass > 0:
		return sampleKey{true, 1 << 13}
	case j.Space.Spilled():
		return sampleKey{true, j.perClassInMemory()}
	}
	return sampleKey{true, 0}
}

func (j *Job) fitNetwork(ctx context.Context, f *Fitted, e *encoding, threads int, onEpoch func(mlp.Epoch, int) error) error {
	o := f.Plan.Network
	o.Threads, o.Ramps = threads, rampsOf(e.Encoder)
	if j.Options.From != nil {
		o.Start = j.Options.From.Network
	}
	if onEpoch != nil {
		o.OnEpoch = func(e mlp.Epoch) error { return onEpoch(e, o.Epochs) }
	}
	if most := max(1<<16, j.Space.Limit()/8/j.RecordBytes()); j.Space.Spilled() && min(o.Batch, len(j.Train)) > most {
		return fmt.Errorf("a batch must fit in memory, and this log does not; give --batch %d or less, or raise --memory", most)
	}
	if key := f.Plan.key; j.progress != nil && j.progress.path != "" {
		o.OnState = func(state func() *mlp.State) error { return j.progress.advance(key, state) }
		if saved := j.progress.find(key); saved != nil {
			o.Resume = saved.State
		}
	}
	var periods [2]mlp.Data
	spill.Each(2, 2, func(_, k int) { periods[k] = e.data([]sampleKey{{}, j.validSample(f.Plan)}[k]) })
	train, valid := periods[0], periods[1]
	if !j.Splits.Valid.Decisive() {
		o.EarlyStop = mlp.StopNever
		if _, watches := o.Schedule.(mlp.Plateau); watches {
			valid = mlp.Data{}
		}
	}
	r, err := mlp.Train(ctx, train, valid, o)
	if errors.Is(err, mlp.ErrDiverged) {
		return fmt.Errorf("%w with --rate", err)
	}
	if r == nil {
		return err
	}
	f.Network, f.Calibration = r.Network, metric.Calibration{Slope: 1, Offset: 0 - math.Log(r.PosWeight)}
	t := &f.Training
	t.Epochs, t.BestEpoch, t.PosWeight, t.History = len(r.History), r.BestEpoch, r.PosWeight, []Epoch{}
	for _, e := range r.History {
		t.Iterations = int64(e.Iterations)
		t.History = append(t.History, Epoch{
			Epoch: e.Epoch, Iterations: t.Iterations, Rate: metric.Figure(e.Rate),
			TrainLoss: metric.Figure(e.TrainLoss), ValidLoss: metric.Figure(e.ValidLoss), ValidAP: metric.Figure(e.ValidAP),
		})
	}
	if err == nil {
		if err = checkAlive(f.Network, e.data(sampleKey{perClass: 128}), threads); err != nil {
			f.Network = nil
		}
	}
	return err
}

// checkAlive refuses a network that too high a rate has left with one score for everything.
func checkAlive(network *mlp.Network, few mlp.Data, threads int) error {
	scores, err := network.Scores(few.X, threads)
	if err == nil && slices.Min(scores) == slices.Max(scores) {
		return fmt.Errorf("%w: the network gives every record the same score; lower the rate with --rate, or the penalty", mlp.ErrDiverged)
	}
	return err
}
