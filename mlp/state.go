package mlp

import (
	"errors"
	"slices"
)

// State is all that training has changed, at the end of an epoch. Its layout is no promise: it serves
// Options.Resume in the same release, with the same data and options.
type State struct {
	Buffers   [][]float32
	History   []Epoch
	BestEpoch int
	FirstLoss float64
}

func (r *run) buffers() [][]float32 {
	s := r.stepper
	list := [][]float32{s.net.params, r.Network.params, s.optimizer.first, s.optimizer.second}
	if s.ramps != nil {
		list = append(list, s.theta)
	}
	return list
}

func (r *run) state() *State {
	s := &State{History: slices.Clone(r.History), BestEpoch: r.BestEpoch, FirstLoss: r.firstLoss}
	for _, buffer := range r.buffers() {
		s.Buffers = append(s.Buffers, slices.Clone(buffer))
	}
	return s
}

// resume restores a state. The shuffles are drawn again, which is quick beside learning from them.
func (r *run) resume(s *State) error {
	sameSizes := slices.EqualFunc(s.Buffers, r.buffers(), func(a, b []float32) bool { return len(a) == len(b) })
	if !sameSizes || s.BestEpoch < 1 || s.BestEpoch > len(s.History) {
		return errors.New("the state to resume from belongs to another network or optimizer")
	}
	for k, buffer := range r.buffers() {
		copy(buffer, s.Buffers[k])
	}
	r.History = slices.Clone(s.History)
	r.BestEpoch = s.BestEpoch
	r.firstLoss = s.FirstLoss
	r.stepper.publishAll()
	r.sampler.skipping = true
	for range s.History {
		for range r.sampler.epoch(r.options.Batch) {
			r.stepper.optimizer.Count++
		}
	}
	r.sampler.skipping = false
	return nil
}
