package mlp

import (
	"math"
	"math/rand/v2"
)

// Init is a rule for the first weights of a layer with m inputs and n outputs.
type Init string

// The rules. The empty string selects Uniform.
const (
	Uniform Init = "uniform" // weights and biases uniform in ±1/√m, as PyTorch's nn.Linear draws them
	Glorot  Init = "glorot"  // weights uniform in ±√(6/(m+n)), biases zero (Glorot and Bengio, 2010)
	He      Init = "he"      // weights normal with deviation √(2/m), biases zero (He et al., 2015)
)

func (n *Network) initialize(rule Init, source *rand.PCG) {
	for _, l := range n.layout {
		scale := 1 / math.Sqrt(float64(l.inputs))
		switch rule {
		case Glorot:
			limit := math.Sqrt(6 / float64(l.inputs+l.outputs))
			l.eachRun(n.params, func(_ int, run []float32) { drawUniform(run, limit, source) })
		case He:
			normal := rand.New(source)
			l.eachRun(n.params, func(_ int, run []float32) {
				for j := range run {
					run[j] = float32(normal.NormFloat64() * math.Sqrt2 * scale)
				}
			})
		default:
			drawUniform(l.bias(n.params)[:l.outputs], scale, source)
			l.eachRun(n.params, func(_ int, run []float32) { drawUniform(run, scale, source) })
		}
	}
}

// drawUniform fills values with numbers uniform in ±limit.
func drawUniform(values []float32, limit float64, source *rand.PCG) {
	for j := range values {
		signed := int64(source.Uint64()) // uniform in ±2⁶³
		values[j] = float32(limit * 0x1p-63 * float64(signed))
	}
}
