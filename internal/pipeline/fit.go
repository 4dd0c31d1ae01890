package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/metric"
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

// Plan parses settings for the job's data.
func (j *Job) Plan(s Settings) (*Plan, error) {
	return s.Plan(Size{j.Splits.Train.Records, j.Splits.Train.Attacks}, j.Options.From)
}

// Fit trains one model; plan.Network.Seed varies the run's seed. It sees the training and validation periods only. If ctx is cancelled or onEpoch
// fails, it returns that error together with the best model so far, if there is one.
func (j *Job) Fit(ctx context.Context, plan *Plan, threads int, onEpoch func(mlp.Epoch, int) error) (*Fitted, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	members, began := make([]*Fitted, plan.Members), time.Now()
	threads = kernel.Threads(threads)
	kernel.Each(threads, plan.Members, func(_, k int) {
		member, report := *plan, onEpoch
		if member.Network.Seed = j.Options.Seed + plan.Network.Seed<<32 + uint64(k)<<48; k > 0 {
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
	stopped := context.Cause(ctx)
	if members[0] == nil || errors.Is(stopped, mlp.ErrDiverged) {
		return nil, stopped
	}
	f, err := average(slices.DeleteFunc(members, func(f *Fitted) bool { return f == nil }))
	if err != nil {
		return nil, err
	}
	f.Training.Seconds, f.Training.Parameters = time.Since(began).Seconds(), f.Network.Parameters()
	return f, cmp.Or(j.validate(f, threads), stopped)
}

func (j *Job) fitOne(ctx context.Context, plan *Plan, threads int, onEpoch func(mlp.Epoch, int) error) (*Fitted, error) {
	e, err := j.encode(plan.Encoding)
	if err != nil {
		return nil, err
	}
	f := &Fitted{Plan: plan, Encoder: e.Encoder, Training: Training{Members: 1}}
	if plan.Learner == MLP {
		err = j.fitNetwork(ctx, f, e, threads, onEpoch)
	} else {
		err = j.fitLinear(ctx, f, e, threads)
	}
	if f.Network == nil {
		return nil, err
	}
	return f, err
}

func (j *Job) validate(f *Fitted, threads int) (err error) {
	if f.ValidScores, err = f.Network.Scores(f.Encoder.View(j.Table, j.Valid), threads); err != nil {
		return err
	}
	f.ValidAP = metric.Figure(metric.Rank(f.ValidScores, j.attacks(j.Valid)).AP())
	return nil
}

// validSample is the most records of a class that are scored after each epoch when training samples too.
func validSample(plan *Plan) int {
	if plan.Network.PerClass == 0 {
		return 0
	}
	return 1 << 13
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
	validation := make(chan mlp.Data, 1)
	go func() { validation <- e.data(true, validSample(f.Plan)) }()
	train, valid := e.data(false, 0), <-validation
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
		if err = j.checkAlive(f, threads); err != nil {
			f.Network = nil
		}
	}
	return err
}

// checkAlive refuses a network that too high a rate has left with one score for everything.
func (j *Job) checkAlive(f *Fitted, threads int) error {
	rows, _ := j.sampleClasses(j.Train, 128)
	scores, err := f.Network.Scores(f.Encoder.View(j.Table, rows), threads)
	if err == nil && slices.Min(scores) == slices.Max(scores) {
		return fmt.Errorf("%w: the network gives every record the same score; lower the rate with --rate, or the penalty", mlp.ErrDiverged)
	}
	return err
}
