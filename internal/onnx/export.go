// Package onnx writes a model as an ONNX graph that takes raw columns.
package onnx

import (
	"errors"
	"math"
	"slices"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// exporter builds the first layer as a sum of terms, one for each kind of input.
type exporter struct {
	graph
	encoder *feature.Encoder
	first   mlp.Layer
	inputs  []string // for each feature
	terms   []string
}

// Export returns the model as an ONNX file. Each column is an input of shape [N, 1]: float with NaN for a
// missing value, or string. The outputs score, probability and alert have shape [N].
func Export(m *model.Model) ([]byte, error) {
	layers := m.Network.Layers()
	x := &exporter{graph: graph{taken: map[string]bool{"score": true, "probability": true, "alert": true}}, encoder: m.Encoder, first: layers[0]}
	for k := range m.Encoder.Features {
		f, dataType := &m.Encoder.Features[k], typeString
		if f.IsNumber() || numericCategories(f) != nil {
			dataType = typeFloat
		}
		x.inputs = append(x.inputs, x.declare(inputField, x.name(f.Name), dataType, 1))
	}
	x.numbers()
	x.categories()
	x.indexed()

	h := x.op("Sum", append(x.terms, x.vector(x.first.Bias))...)
	activation := map[mlp.Activation]string{mlp.ReLU: "Relu", mlp.Tanh: "Tanh", mlp.Sigmoid: "Sigmoid"}[m.Network.Activation()]
	for _, l := range layers[1:] {
		h = x.op("Gemm", x.op(activation, h), x.floats(l.Weights, l.Inputs, l.Outputs), x.vector(l.Bias))
	}
	score := x.nodeTo(x.declare(outputField, "score", typeFloat), "Reshape", []string{h, x.ints(-1)})
	logit := x.op("Add", x.op("Mul", score, x.scalar(float32(m.Calibration.Slope))), x.scalar(float32(m.Calibration.Offset)))
	x.nodeTo(x.declare(outputField, "probability", typeFloat), "Sigmoid", []string{logit})
	x.nodeTo(x.declare(outputField, "alert", typeBool), "GreaterOrEqual", []string{score, x.scalar(m.Threshold)})
	if len(x.message) >= math.MaxInt32 {
		return nil, errors.New("the graph is over ONNX's limit of 2 GiB; train a smaller network")
	}
	return x.model(m.Note), nil
}

// rows returns the first layer's weights for count inputs.
func (x *exporter) rows(from, count int) []float32 {
	return x.first.Weights[from*x.first.Outputs:][:count*x.first.Outputs]
}

func (x *exporter) addProduct(input string, weights []float32) {
	if len(weights) > 0 {
		x.terms = append(x.terms, x.op("MatMul", input, x.floats(weights, len(weights)/x.first.Outputs, x.first.Outputs)))
	}
}

func (x *exporter) columns(matrix string, which []int64) string {
	return x.opWith("Gather", "axis", 1, matrix, x.ints(which...))
}

// withoutNaN returns the values with 0 for NaN, held finite, and where NaN was.
func (x *exporter) withoutNaN(raw string) (values, missing string) {
	missing = x.op("IsNaN", raw)
	return x.clip(x.op("Where", missing, x.scalar(0), raw), -math.MaxFloat32/4, math.MaxFloat32/4), missing
}

// signedLog works in float64, as ONNX has no log1p.
func (x *exporter) signedLog(values string) string {
	size := x.opWith("Cast", "to", typeDouble, x.op("Abs", values))
	log := x.op("Log", x.op("Add", size, x.constant(typeDouble, []float64{1})))
	return x.op("Mul", x.op("Sign", values), x.opWith("Cast", "to", typeFloat, log))
}

func (x *exporter) numbers() {
	var inputs []string
	var features []*feature.Feature
	var logged []bool
	var mean, scale, flagWeights []float32
	var flagged []int64
	for k := range x.encoder.Features {
		if f := &x.encoder.Features[k]; f.IsNumber() {
			if f.FlagMissing {
				flagged, flagWeights = append(flagged, int64(len(inputs))), append(flagWeights, x.rows(f.First()+len(f.Knots), 1)...)
			}
			inputs, features, logged, mean, scale = append(inputs, x.inputs[k]), append(features, f), append(logged, f.Log), append(mean, f.Mean), append(scale, f.Scale)
		}
	}
	if inputs == nil {
		return
	}
	values, isMissing := x.withoutNaN(x.opWith("Concat", "axis", 1, inputs...))
	values = x.op("Where", x.constant(typeBool, logged, len(logged)), x.signedLog(values), values)
	z := x.clip(x.op("Mul", x.op("Sub", values, x.vector(mean)), x.vector(scale)), -feature.Limit, feature.Limit)
	x.addProduct(x.op("Where", isMissing, x.scalar(0), x.clip(z, -x.encoder.Clip, x.encoder.Clip)), x.rows(0, len(inputs)))
	if flagged != nil {
		x.addProduct(x.columns(x.opWith("Cast", "to", typeFloat, isMissing), flagged), flagWeights)
	}
	x.knots(features, z, isMissing)
}

// knots gives each knot the weight of a triangle: 1 on it, and 0 from its neighbours on.
func (x *exporter) knots(features []*feature.Feature, z, isMissing string) {
	var owner []int64
	var knots, rise, fall, weights []float32
	for j, f := range features {
		for k, knot := range f.Knots {
			var up, down float32 // flat beyond the ends
			if k > 0 {
				up = 1 / (knot - f.Knots[k-1])
			}
			if k+1 < len(f.Knots) {
				down = -1 / (f.Knots[k+1] - knot)
			}
			owner, knots, rise, fall = append(owner, int64(j)), append(knots, knot), append(rise, up), append(fall, down)
		}
		weights = append(weights, x.rows(f.First(), len(f.Knots))...)
	}
	if owner == nil {
		return
	}
	distance := x.op("Sub", x.columns(z, owner), x.vector(knots))
	drop := x.clip(x.op("Min", x.op("Mul", distance, x.vector(rise)), x.op("Mul", distance, x.vector(fall))), -1, 0)
	x.addProduct(x.op("Where", x.columns(isMissing, owner), x.scalar(0), x.op("Add", drop, x.scalar(1))), weights)
}

// noNumber stands for NaN as a key.
const noNumber = -math.MaxFloat32

// numericCategories returns the categories as numbers, or nil if one is text.
func numericCategories(f *feature.Feature) []float32 {
	var keys []float32
	for _, name := range f.Categories {
		value, ok := table.ParseValue(name)
		if !ok {
			return nil
		}
		if math.IsNaN(value) {
			value = noNumber
		}
		keys = append(keys, float32(value))
	}
	return keys
}

func (x *exporter) categories() {
	for k := range x.encoder.Features {
		f := &x.encoder.Features[k]
		if f.IsNumber() {
			continue
		}
		n, input := len(f.Categories), x.inputs[k]
		weights := slices.Concat(x.rows(f.First(), n), make([]float32, x.first.Outputs)) // the last row is for any other value
		if f.HasOther {
			copy(weights, x.rows(f.First(), n+1))
		}
		var keys message
		var places []int
		if numbers := numericCategories(f); numbers != nil {
			input, keys = x.op("Where", x.op("IsNaN", input), x.scalar(noNumber), input), attribute("keys_floats", numbers)
			for place := range n {
				places = append(places, place)
			}
		} else {
			var texts []string
			for text, place := range f.Texts() {
				texts, places = append(texts, text), append(places, place)
			}
			for place, name := range f.Categories {
				for _, spelling := range table.Spellings(name) {
					texts, places = append(texts, spelling), append(places, place)
				}
			}
			keys = attribute("keys_strings", texts)
		}
		place := x.nodeTo(x.fresh(), "LabelEncoder", []string{x.op("Reshape", input, x.ints(-1))}, keys, attribute("values_int64s", places), attribute("default_int64", n))
		x.terms = append(x.terms, x.op("Gather", x.floats(weights, n+1, x.first.Outputs), place))
	}
}

// indexed takes LIBSVM features as one dense input, in which column i holds index i.
func (x *exporter) indexed() {
	e := x.encoder.Indexed
	if e == nil {
		return
	}
	used := make([]int64, len(e.Index))
	for k, index := range e.Index {
		used[k] = int64(index)
	}
	values, _ := x.withoutNaN(x.columns(x.declare(inputField, x.name("features"), typeFloat, int(used[len(used)-1])+1), used))
	x.addProduct(x.clip(x.op("Mul", x.signedLog(values), x.vector(e.Scale)), -feature.Limit, feature.Limit), x.rows(e.First(), len(used)))
}
