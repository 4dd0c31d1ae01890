package mlp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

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
	if err := checkData(train, valid); err != nil {
		return nil, err
	}
	o := options.withDefaults()
	widths, err := o.widths(train.X.Shape().Cols)
	if err != nil {
		return nil, err
	}
	classes := train.classWeights()
	if err := train.checkClasses(classes); err != nil {
		return nil, fmt.Errorf("training data: %w", err)
	}

	r := &run{options: o, meanWeight: (classes[0] + classes[1]) / float64(len(train.Y))}
	r.PosWeight = o.PosWeight
	if o.PosWeight == Balanced {
		r.PosWeight = classes[0] / classes[1]
	}
	net := startingNetwork(o, widths, r.PosWeight*classes[1]/classes[0])
	r.sampler = newSampler(train, o.PerClass, rand.New(rand.NewPCG(o.Seed, 2)))
	o.Batch = min(o.Batch, r.sampler.size())
	classWeights := r.sampler.weights()
	classWeights[1] *= r.PosWeight
	fresh := o.Start == nil
	r.stepper = newStepper(net, fresh, train, classWeights, o.Batch, o)
	r.validator = newValidator(valid, r.stepper, r.PosWeight)
	r.Network = net.withParams(clone(net.params))
	return r, nil
}

// startingNetwork returns the network before the first step. odds is the ratio of the weighted classes.
func startingNetwork(o *Options, widths []int, odds float64) *Network {
	net := newNetwork(o.Activation, widths)
	if o.Start != nil {
		copy(net.params, o.Start.params)
		return net
	}
	net.initialize(o.Init, rand.NewPCG(o.Seed, 1))
	if o.PriorBias {
		net.layout.output().bias(net.params)[0] = float32(math.Log(odds))
	}
	return net
}

func (r *run) outOfPatience() bool {
	return r.options.Patience > 0 && len(r.History)-r.BestEpoch >= r.options.Patience
}

func (r *run) epoch(ctx context.Context) error {
	e, err := r.takeSteps(ctx)
	if err != nil {
		return err
	}
	if r.diverged(e.TrainLoss) {
		return fmt.Errorf("%w in epoch %d, with a loss of %.3g at rate %g; lower the rate",
			ErrDiverged, e.Epoch, e.TrainLoss, r.options.Rate)
	}
	e.ValidLoss, e.ValidAP = r.validator.measure()
	if r.BestEpoch == 0 || e.beats(r.History[r.BestEpoch-1], r.options.EarlyStop) {
		r.BestEpoch = e.Epoch
		copy(r.Network.params, r.stepper.net.params)
	}
	r.History = append(r.History, e)
	return r.report(e)
}

// takeSteps learns from the batches of one epoch. It returns all of the epoch's figures but those of validation.
func (r *run) takeSteps(ctx context.Context) (Epoch, error) {
	o := r.options
	size := r.sampler.size()
	stepsPerEpoch := (size + o.Batch - 1) / o.Batch
	planned := float64(o.Epochs) * float64(stepsPerEpoch)
	e := Epoch{Epoch: len(r.History) + 1}
	for batch := range r.sampler.epoch(o.Batch) {
		if ctx.Err() != nil {
			return e, context.Cause(ctx)
		}
		taken := r.stepper.optimizer.Count
		e.Rate = o.Rate * o.Schedule.Factor(float64(taken)/planned, r.History)
		e.Iterations = taken + 1
		loss := r.stepper.step(batch, e.Rate)
		if taken == 0 {
			r.firstLoss = loss
		}
		e.TrainLoss += loss * float64(len(batch)) / float64(size)
		if math.IsNaN(loss) {
			break
		}
	}
	r.stepper.pacer.Pause()
	return e, nil
}

func (r *run) diverged(loss float64) bool {
	// An untrained network loses about ln 2 for each unit of weight.
	limit := 100 * max(r.firstLoss, r.meanWeight*max(1, r.PosWeight))
	bounded := loss <= limit // false for NaN
	return !bounded || !finite(r.stepper.net.params)
}

// report calls the callbacks of the options.
func (r *run) report(e Epoch) error {
	if r.options.OnEpoch != nil {
		if err := r.options.OnEpoch(e); err != nil {
			return err
		}
	}
	if r.options.OnState != nil {
		return r.options.OnState(r.state)
	}
	return nil
}
