package pipeline

import (
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/mlp"
)

// average returns the model whose score is the mean of the members' scores. It is one network, with the
// members side by side, so nothing else has to know of ensembles. They need the same encoding, depth
// and activation. The history is the first member's.
func average(members []*Fitted) (*Fitted, error) {
	first, share := members[0], 1/float32(len(members))
	if len(members) == 1 {
		return first, nil
	}
	f := &Fitted{Plan: first.Plan, Encoder: first.Encoder, Training: first.Training, Calibration: metric.Calibration{Slope: 1}}
	f.Training.Members = 0
	joined := make([]mlp.Layer, len(first.Network.Widths())-1)
	for _, member := range members {
		for k, layer := range member.Network.Layers() {
			if k == len(joined)-1 {
				for _, values := range [][]float32{layer.Weights, layer.Bias} {
					for i := range values {
						values[i] *= share
					}
				}
			}
			joined[k] = beside(joined[k], layer, k == 0, k == len(joined)-1)
		}
		f.Calibration.Offset += member.Calibration.Offset * float64(share)
		f.Training.Members += member.Training.Members
	}
	var err error
	if f.Network, err = mlp.New(first.Network.Activation(), joined...); err != nil {
		return nil, err
	}
	f.Training.Parameters = f.Network.Parameters()
	return f, nil
}

// beside joins two layers into one, in which they share their inputs, their outputs, both, or neither.
func beside(a, b mlp.Layer, sameInputs, sameOutputs bool) mlp.Layer {
	firstInput, firstOutput := a.Inputs, a.Outputs // of b
	if sameInputs {
		firstInput = 0
	}
	if sameOutputs {
		firstOutput = 0
	}
	l := mlp.Layer{Inputs: firstInput + b.Inputs, Outputs: firstOutput + b.Outputs}
	l.Weights, l.Bias = make([]float32, l.Inputs*l.Outputs), make([]float32, l.Outputs)
	add := func(part mlp.Layer, input, output int) {
		for at, w := range part.Weights {
			l.Weights[(input+at/part.Outputs)*l.Outputs+output+at%part.Outputs] += w
		}
		for k, bias := range part.Bias {
			l.Bias[output+k] += bias
		}
	}
	add(a, 0, 0)
	add(b, firstInput, firstOutput)
	return l
}

// Average joins fitted networks of one encoding, depth and activation into one, and scores the validation period with it.
func (j *Job) Average(members []*Fitted) (*Fitted, error) {
	f, err := average(members)
	if err != nil {
		return nil, err
	}
	j.validate(f, j.Options.Threads)
	return f, nil
}

// ClearlyBetter reports whether the validation period shows a to rank better than b, beyond its own noise.
func (j *Job) ClearlyBetter(a, b *Fitted) bool {
	return j.Splits.Valid.Decisive() && spill.Must(spill.Must(metric.Evaluate(j.scored(j.Valid, a.ValidScores))).Compare("", b.ValidScores)).Interval[0] > 0
}
