package mlp

import (
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/parallel"
)

// stepper takes optimizer steps on all cores, without allocating. A step has two phases. First each
// worker takes its share of the batch forward and back into its own gradient. Then each takes its share
// of the parameters: it sums the gradients, applies the optimizer, and renews the copies that the
// products read, all while that strip is in its cache.
type stepper struct {
	net          *Network
	data         *Data
	classWeights [2]float64
	optimizer    *optimizerState
	simd         *kernel.Set
	factors      []factors
	ramps        []Span
	theta        []float32 // what the optimizer moves: net.params, but differences of them along ramps
	seed         uint64

	pool    *parallel.Pool
	pacer   parallel.Pacer
	workers []*worker
	shares  [][]piece
	tile    int
	batch   []int32

	gradientPhase, updatePhase func(task int)
}

// piece is a part of the parameters that one worker updates: a strip of weights, or a vector.
type piece struct {
	from, to     int
	layer, strip int
}

// noStrip is the strip of a piece that is a vector.
const noStrip = -1

// taskCount gives each thread enough of a step to repay two meetings and the exchange of gradients.
func taskCount(ls layout, denseCols, batch, threads int) int {
	const leastRows, leastProducts, sparseEntries = 12, 1 << 17, 16
	firstLayer := min(denseCols+sparseEntries, ls[0].inputs) * ls[0].outputs
	products := firstLayer + ls.size() - ls[0].end // for one record
	return max(1, min(parallel.Threads(threads), batch/leastRows, batch*products/leastProducts))
}

// newStepper trains net in place. If fresh is set, its weights along ramps are taken as differences.
func newStepper(net *Network, fresh bool, data *Data, classWeights [2]float64, batch int, o *Options) *stepper {
	denseCols := data.X.Shape().DenseCols
	tasks := taskCount(net.layout, denseCols, batch, o.Threads)
	s := &stepper{
		net:          net,
		data:         data,
		classWeights: classWeights,
		optimizer:    newOptimizerState(o, len(net.params)),
		simd:         kernel.Best,
		theta:        net.params,
		seed:         o.Seed,
		pool:         parallel.NewPool(tasks),
		tile:         min(net.layout.tileRows(), (batch+tasks-1)/tasks),
	}
	s.pacer.Pool = s.pool
	s.gradientPhase = s.gradient // bound once, as binding a method allocates
	s.updatePhase = s.update
	s.factors = newFactors(net, denseCols, s.tile, o.Precision, s.simd)
	if len(o.Ramps) > 0 && len(o.Hidden) > 0 {
		s.ramps = o.Ramps
		s.theta = clone(net.params)
		if !fresh {
			s.differenceRamps()
		}
	}
	for range tasks {
		w := newWorker(net, s.tile, denseCols, o.Dropout)
		w.factors = s.factors
		s.workers = append(s.workers, w)
	}
	s.shares = s.shareParameters(tasks)
	s.publishAll()
	return s
}

// shareParameters returns the pieces that each task updates. The strips of one grain stay together.
func (s *stepper) shareParameters(tasks int) [][]piece {
	shares := make([][]piece, tasks)
	for k, l := range s.net.layout.hidden() {
		weights := l.weights(s.net.params)
		for strip := range weights.Count() {
			firstOfGrain := strip - strip%s.factors[k].grain()
			task := firstOfGrain * tasks / weights.Count()
			from := l.at + strip*weights.Stride
			shares[task] = append(shares[task], piece{from: from, to: from + weights.Stride, layer: k, strip: strip})
		}
		biases := piece{from: l.biasAt, to: l.end, layer: k, strip: noStrip}
		shares[k%tasks] = append(shares[k%tasks], biases)
	}
	output := s.net.layout.output()
	shares[0] = append(shares[0], piece{from: output.at, to: output.end, layer: len(s.net.layout) - 1, strip: noStrip})
	return shares
}

func (s *stepper) publishAll() {
	s.pool.Run(func(task int) {
		for _, p := range s.shares[task] {
			s.publish(task, p)
		}
	})
}

// step learns from one batch, and returns its mean weighted loss before the update.
func (s *stepper) step(batch []int32, rate float64) (loss float64) {
	s.batch = batch
	s.optimizer.begin(rate)
	s.pool.Run(s.gradientPhase)
	s.pool.Run(s.updatePhase)
	s.pacer.Tick()
	for _, w := range s.workers {
		loss += w.loss
	}
	return loss
}

// gradient is the first phase of a step.
func (s *stepper) gradient(task int) {
	w := s.workers[task]
	w.loss = 0
	n := len(s.batch)
	first := task * n / len(s.workers)
	end := (task + 1) * n / len(s.workers)
	for from := first; from < end; from += s.tile {
		w.drop.seek(s.seed, s.optimizer.Count, from)
		w.accumulate(s.data, &s.classWeights, s.batch[from:min(from+s.tile, end)], 1/float32(n))
	}
}

// update is the second phase of a step.
func (s *stepper) update(task int) {
	const cached = 1024 // parameters that stay in the cache from their sum to their step
	grad := s.workers[task].grad
	for _, p := range s.shares[task] {
		run := cached
		if s.hasRamps(p) {
			run = p.to - p.from
		}
		for from := p.from; from < p.to; from += run {
			to := min(from+run, p.to)
			for other, w := range s.workers {
				if other != task {
					s.simd.Drain(grad[from:to], w.grad[from:])
				}
			}
			if s.hasRamps(p) {
				s.rampGradients(grad[p.from:])
			}
			s.optimizer.apply(s.simd, s.theta, grad, from, to)
		}
		s.publish(task, p)
	}
}

// publish derives from a piece of theta what the passes read.
func (s *stepper) publish(task int, p piece) {
	switch {
	case s.hasRamps(p):
		s.sumRamps(s.net.params[p.from:p.to], s.theta[p.from:p.to])
	case s.ramps != nil:
		copy(s.net.params[p.from:p.to], s.theta[p.from:p.to])
	}
	if p.strip == noStrip {
		return
	}
	f := &s.factors[p.layer]
	weights := s.net.layout[p.layer].weights(s.net.params)
	within := p.strip % f.grain()
	endsGrain := within == f.grain()-1 || p.strip == weights.Count()-1
	if endsGrain {
		f.renew(s.simd, weights, p.strip-within, s.workers[task].transposed)
	}
}
