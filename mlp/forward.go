package mlp

import "example.com/rarebit/internal/kernel"

// forward takes the loaded tile to its logits. drop is nil except in training with dropout.
func (s *Scorer) forward(drop *dropout) {
	input := &s.dense
	for k := range s.hidden {
		s.forwardHidden(k, input)
		drop.apply(s.simd, s.hidden[k], k)
		input = &s.hidden[k]
	}
	s.forwardOutput(input)
}

// forwardHidden sets layer k's activations to f(input·weights + bias). The first layer adds the sparse inputs.
func (s *Scorer) forwardHidden(k int, input *kernel.Panels) {
	l := &s.net.layout[k]
	out := s.hidden[k]
	relu := s.net.activation == ReLU
	e := kernel.Epilogue{Start: kernel.FromBias, Bias: l.bias(s.net.params)}
	if relu {
		e.Finish = kernel.ReLU
	}
	switch {
	case input.Rows == 1 && !s.isPaired(k):
		s.listLoneRow(k, input)
		s.simd.Gather(out, s.lone.Sparse, l.weights(s.net.params), &e)
	case input.Cols == 0:
		s.simd.Gather(out, s.sparse, l.weights(s.net.params), &e)
	case k == 0 && len(s.sparse.Index) > 0:
		s.multiply(k, out, *input, &kernel.Epilogue{Start: kernel.FromBias, Bias: e.Bias})
		e.Start = kernel.FromResult
		s.simd.Gather(out, s.sparse, l.weights(s.net.params), &e)
	default:
		s.multiply(k, out, *input, &e)
	}
	if !relu {
		s.squash(out)
	}
}

// forwardOutput sets the logits to input·weights + bias. Without hidden layers it adds the sparse inputs.
func (s *Scorer) forwardOutput(input *kernel.Panels) {
	output := s.net.layout.output()
	weights := output.vector(s.net.params)
	bias := output.bias(s.net.params)[0]
	s.simd.RowDots(s.logits, *input, weights)
	for i := range input.Rows {
		s.logits[i] += bias
	}
	if len(s.hidden) > 0 || len(s.sparse.Index) == 0 {
		return
	}
	for i := range input.Rows {
		from, to := s.sparse.Offsets[i], s.sparse.Offsets[i+1]
		values := s.sparse.Value[from:to]
		sum := s.logits[i]
		for k, j := range s.sparse.Index[from:to] {
			sum += values[k] * weights[j]
		}
		s.logits[i] = sum
	}
}

func (s *Scorer) isPaired(layer int) bool { return s.factors != nil && s.factors[layer].paired }

func (s *Scorer) hasZeros(layer int) bool { return layer > 0 && s.net.activation == ReLU }

func (s *Scorer) multiply(layer int, out, in kernel.Panels, e *kernel.Epilogue) {
	weights := s.net.layout[layer].weights(s.net.params)
	if s.isPaired(layer) {
		weights = s.factors[layer].forward
	}
	s.multiplier.Multiply(out, in, weights, s.isPaired(layer), s.hasZeros(layer), e)
}

func (a Activation) curve() kernel.Curve {
	if a == Tanh {
		return kernel.Tanh
	}
	return kernel.Sigmoid
}

func (s *Scorer) squash(h kernel.Panels) {
	for k := range h.Count() {
		s.simd.Squash(h.Strip(k), s.net.activation.curve())
	}
	used := h.Cols % kernel.Lanes
	if used > 0 && s.net.activation == Sigmoid { // σ(0) is not 0, and padding must be
		for last := h.Strip(h.Count() - 1); len(last) > 0; last = last[kernel.Lanes:] {
			clear(last[used:kernel.Lanes])
		}
	}
}
