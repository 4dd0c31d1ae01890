package mlp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/dataset"
)

// Epoch is one line of the history.
type Epoch struct {
	Epoch      int     // from 1
	Iterations int     // steps so far
	Rate       float64 // of the epoch's last step
	// TrainLoss is the mean weighted cross-entropy of the epoch's batches, each measured before its
	// step and with dropout on. It does not include the L2 penalty.
	TrainLoss float64
	// ValidLoss, weighted like TrainLoss, and ValidAP are measured after the epoch.
	// They are NaN without validation data; ValidAP also if that has one class.
	ValidLoss, ValidAP float64
}

// Result is the outcome of training.
type Result struct {
	Network   *Network // the weights after BestEpoch
	BestEpoch int      // 0 if training was cancelled in the first epoch; Network then has the latest weights
	History   []Epoch
	// PosWeight is the weight that positive records had. Subtract its logarithm from a logit to
	// get the log-odds at the data's own base rate.
	PosWeight float64
}

// ErrDiverged is wrapped by the error of a run whose loss exploded.
var ErrDiverged = errors.New("training diverged")

// Train fits a network. valid may be empty. If ctx is cancelled or Options.OnEpoch fails, Train returns
// that error together with the best network so far.
func Train(ctx context.Context, train, valid Data, options Options) (*Result, error) {
	r, err := newRun(&train, &valid, options)
	if err != nil {
		return nil, err
	}
	defer r.stepper.pool.Close()
	if options.Resume != nil {
		if err := r.resume(options.Resume); err != nil {
			return nil, err
		}
	}
	for err == nil && len(r.History) < r.options.Epochs && !r.outOfPatience() {
		err = r.epoch(ctx)
	}
	if errors.Is(err, ErrDiverged) {
		if cause := dataset.CheckFinite(train.X); cause != nil {
			err = cause
		}
		return nil, err
	}
	if r.BestEpoch == 0 {
		r.Network = r.stepper.net
	}
	return &r.Result, err
}

// run is the state of one call of Train.
type run struct {
	Result
	options    *Options
	sampler    *sampler
	stepper    *stepper
	validator  *validator
	meanWeight float64
	firstLoss  float64
}

func newRun(train, valid *Data, options Options) (*run, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if train.X == nil || valid.X == nil && len(valid.Y) > 0 {
		return nil, errors.New("the data has no matrix")
	}
	o, cols := options.withDefaults(), train.X.Shape().Cols
	if err := train.check(cols); err != nil {
		return nil, fmt.Errorf("training data: %w", err)
	}
	if valid.X != nil {
		if err := errors.Join(valid.check(cols), dataset.CheckFinite(valid.X)); err != nil {
			return nil, fmt.Errorf("validation data: %w", err)
		}
	}
	widths, err := o.widths(cols)
	if err != nil {
		return nil, err
	}
	classes := train.classWeights()
	if classes[0] == 0 || classes[1] == 0 {
		return nil, errors.New("training data: it needs records of both classes, with weights above zero")
	}

	if _, onDisk := train.X.(OnDisk); onDisk && slices.Contains(train.Y[slices.Index(train.Y, true):], false) {
		return nil, errors.New("training data: on a disk, it must have the negative class first")
	}

	r := &run{Result: Result{PosWeight: o.PosWeight}, options: o, meanWeight: (classes[0] + classes[1]) / float64(len(train.Y))}
	if o.PosWeight == Balanced {
		r.PosWeight = classes[0] / classes[1]
	}
	net := newNetwork(o.Activation, widths)
	if o.Start != nil {
		copy(net.params, o.Start.params)
	} else {
		net.initialize(o.Init, rand.NewPCG(o.Seed, 1))
		if o.PriorBias {
			net.layout.output().bias(net.params)[0] = float32(math.Log(r.PosWeight * classes[1] / classes[0]))
		}
	}
	r.sampler = newSampler(train, o.PerClass, rand.New(rand.NewPCG(o.Seed, 2)))
	o.Batch = min(o.Batch, r.sampler.size())
	weights := r.sampler.weights()
	r.stepper = newStepper(net, o.Start == nil, train, [2]float64{weights[0], weights[1] * r.PosWeight}, o.Batch, o)
	r.validator = newValidator(valid, r.stepper, r.PosWeight)
	r.Network = net.withParams(clone(net.params))
	return r, nil
}

func (r *run) outOfPatience() bool {
	return r.options.Patience > 0 && len(r.History)-r.BestEpoch >= r.options.Patience
}

func (r *run) epoch(ctx context.Context) error {
	o, size, net := r.options, r.sampler.size(), r.stepper.net
	planned := float64(o.Epochs) * float64((size+o.Batch-1)/o.Batch)
	e := Epoch{Epoch: len(r.History) + 1}
	for batch := range r.sampler.epoch(o.Batch) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		taken := r.stepper.optimizer.Count
		e.Rate, e.Iterations = o.Rate*o.Schedule.Factor(float64(taken)/planned, r.History), taken+1
		loss := r.stepper.step(batch, e.Rate)
		if taken == 0 {
			r.firstLoss = loss
		}
		if e.TrainLoss += loss * float64(len(batch)) / float64(size); math.IsNaN(loss) {
			break
		}
	}
	r.stepper.pacer.Pause()
	// An untrained network loses about ln 2 for each unit of weight.
	if limit := 100 * max(r.firstLoss, r.meanWeight*max(1, r.PosWeight)); !(e.TrainLoss <= limit) || !finite(net.params) {
		return fmt.Errorf("%w in epoch %d, with a loss of %.3g at rate %g; lower the rate", ErrDiverged, e.Epoch, e.TrainLoss, o.Rate)
	}

	e.ValidLoss, e.ValidAP = r.validator.measure()
	if r.BestEpoch == 0 || e.beats(r.History[r.BestEpoch-1], o.EarlyStop) {
		r.BestEpoch = e.Epoch
		copy(r.Network.params, net.params)
	}
	if r.History = append(r.History, e); o.OnEpoch != nil {
		if err := o.OnEpoch(e); err != nil {
			return err
		}
	}
	if o.OnState != nil {
		return o.OnState(r.state)
	}
	return nil
}
