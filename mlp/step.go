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
	layer, strip int // strip is −1 for a vector
}

// taskCount gives each thread enough of a step to repay two meetings and the exchange of gradients.
func taskCount(ls layout, denseCols, batch, threads int) int {
	const leastRows, leastProducts, sparseEntries = 12, 1 << 17, 16
	products := ls.size() - ls[0].end + min(denseCols+sparseEntries, ls[0].inputs)*ls[0].outputs
	return max(1, min(parallel.Threads(threads), batch/leastRows, batch*products/leastProducts))
}

// newStepper trains net in place. If fresh is set, its weights along ramps are taken as differences.
func newStepper(net *Network, fresh bool, data *Data, classWeights [2]float64, batch int, o *Options) *stepper {
	denseCols := data.X.Shape().DenseCols
	tasks := taskCount(net.layout, denseCols, batch, o.Threads)
	s := &stepper{
		net: net, data: data, classWeights: classWeights, optimizer: newOptimizerState(o, len(net.params)), simd: kernel.Best,
		theta: net.params, seed: o.Seed,
		pool: parallel.NewPool(tasks), shares: make([][]piece, tasks), tile: min(net.layout.tileRows(), (batch+tasks-1)/tasks),
	}
	s.factors = newFactors(net, denseCols, s.tile, o.Precision, s.simd)
	s.gradientPhase, s.updatePhase, s.pacer.Pool = s.gradient, s.update, s.pool
	if len(o.Ramps) > 0 && len(o.Hidden) > 0 {
		s.ramps, s.theta = o.Ramps, clone(net.params)
		if !fresh {
			s.differenceRamps()
		}
	}
	for range tasks {
		w := newWorker(net, s.tile, denseCols, o.Dropout)
		w.factors = s.factors
		s.workers = append(s.workers, w)
	}
	for k, l := range net.layout {
		if l.isOutput {
			s.shares[0] = append(s.shares[0], piece{l.at, l.end, k, -1})
			break
		}
		weights := l.weights(net.params)
		for strip := range weights.Count() {
			task, from := (strip-strip%s.factors[k].grain())*tasks/weights.Count(), l.at+strip*weights.Stride
			s.shares[task] = append(s.shares[task], piece{from, from + weights.Stride, k, strip})
		}
		s.shares[k%tasks] = append(s.shares[k%tasks], piece{l.biasAt, l.end, k, -1})
	}
	s.publishAll()
	return s
}

func (s *stepper) publishAll() {
	s.pool.Run(func(task int) {
		for _, p := range s.shares[task] {
			s.publish(task, p)
		}
	})
}

func (s *stepper) differenceRamps() {
	values, steps := s.net.layout[0].weights(s.net.params), s.net.layout[0].weights(s.theta)
	for _, ramp := range s.ramps {
		for i := ramp.From + 1; i < ramp.To; i++ {
			for j := range values.Cols {
				*steps.At(i, j) -= *values.At(i-1, j)
			}
		}
	}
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

func (s *stepper) gradient(task int) {
	w, n := s.workers[task], len(s.batch)
	w.loss = 0
	for from, end := task*n/len(s.workers), (task+1)*n/len(s.workers); from < end; from += s.tile {
		if w.drop != nil {
			w.drop.step, w.drop.firstRow = s.seed*0xd1342543de82ef95+uint64(s.optimizer.Count)<<32, from
		}
		w.accumulate(s.data, &s.classWeights, s.batch[from:min(from+s.tile, end)], 1/float32(n))
	}
}

func (s *stepper) update(task int) {
	const cached = 1024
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
				for _, ramp := range s.ramps {
					s.simd.SuffixSums(grad[p.from:][ramp.From*kernel.Lanes : ramp.To*kernel.Lanes])
				}
			}
			s.optimizer.apply(s.simd, s.theta, grad, from, to)
		}
		s.publish(task, p)
	}
}

func (s *stepper) hasRamps(p piece) bool { return s.ramps != nil && p.layer == 0 && p.strip >= 0 }

// publish derives from a piece of theta what the passes read.
func (s *stepper) publish(task int, p piece) {
	if s.ramps != nil {
		theta, params, done := s.theta[p.from:p.to], s.net.params[p.from:p.to], 0
		for i := 0; s.hasRamps(p) && i < len(s.ramps); i++ {
			from, to := s.ramps[i].From*kernel.Lanes, s.ramps[i].To*kernel.Lanes
			copy(params[done:from], theta[done:])
			s.simd.PrefixSums(params[from:], theta[from:to])
			done = to
		}
		copy(params[done:], theta[done:])
	}
	if p.strip < 0 {
		return
	}
	f, weights := &s.factors[p.layer], s.net.layout[p.layer].weights(s.net.params)
	if within := p.strip % f.grain(); within == f.grain()-1 || p.strip == weights.Count()-1 {
		f.renew(s.simd, weights, p.strip-within, s.workers[task].turned)
	}
}
