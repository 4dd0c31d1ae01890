package onnx

import "example.com/rarebit/internal/feature"

// number returns x for feature k.
func (x *exporter) number(k int) string {
	origin := x.encoder.Features[k].Origin
	if origin == 0 {
		return x.inputs[k]
	}
	return x.opWith("Cast", "to", typeFloat, x.op("Sub", x.inputs[k], x.constant(typeDouble, []float64{float64(origin)})))
}

func (x *exporter) numbers() {
	var inputs []string
	var features []*feature.Feature
	var logged []bool
	var mean, scale []float32
	for k := range x.encoder.Features {
		f := &x.encoder.Features[k]
		if !f.IsNumber() {
			continue
		}
		inputs = append(inputs, x.number(k))
		features = append(features, f)
		logged = append(logged, f.Log)
		mean = append(mean, f.Mean)
		scale = append(scale, f.Scale)
	}
	if inputs == nil {
		return
	}
	values, isMissing := x.withoutNaN(x.opWith("Concat", "axis", 1, inputs...))
	values = x.op("Where", x.constant(typeBool, logged, len(logged)), x.signedLog(values), values)
	z := x.clip(x.op("Mul", x.op("Sub", values, x.vector(mean)), x.vector(scale)), -feature.Limit, feature.Limit)
	dense := x.op("Where", isMissing, x.scalar(0), x.clip(z, -x.encoder.Clip, x.encoder.Clip))
	x.addProduct(dense, x.rows(0, len(inputs)))
	x.flags(features, isMissing)
	x.knots(features, z, isMissing)
}

// flags adds the inputs that tell of a missing number.
func (x *exporter) flags(features []*feature.Feature, isMissing string) {
	var flagged []int64
	var weights []float32
	for j, f := range features {
		if f.FlagMissing {
			flagged = append(flagged, int64(j))
			weights = append(weights, x.rows(f.First()+len(f.Knots), 1)...)
		}
	}
	if flagged != nil {
		x.addProduct(x.columns(x.opWith("Cast", "to", typeFloat, isMissing), flagged), weights)
	}
}

// slopes returns how steeply a knot's weight rises towards it, and falls after it. It is flat beyond the ends.
func slopes(knots []float32, k int) (rise, fall float32) {
	if k > 0 {
		rise = 1 / (knots[k] - knots[k-1])
	}
	if k+1 < len(knots) {
		fall = -1 / (knots[k+1] - knots[k])
	}
	return rise, fall
}

// knots gives each knot the weight of a triangle: 1 on it, and 0 from its neighbours on.
func (x *exporter) knots(features []*feature.Feature, z, isMissing string) {
	var owners []int64
	var knots, rises, falls, weights []float32
	for j, f := range features {
		for k := range f.Knots {
			rise, fall := slopes(f.Knots, k)
			owners = append(owners, int64(j))
			rises = append(rises, rise)
			falls = append(falls, fall)
		}
		knots = append(knots, f.Knots...)
		weights = append(weights, x.rows(f.First(), len(f.Knots))...)
	}
	if owners == nil {
		return
	}
	distance := x.op("Sub", x.columns(z, owners), x.vector(knots))
	drop := x.op("Min", x.op("Mul", distance, x.vector(rises)), x.op("Mul", distance, x.vector(falls)))
	triangle := x.op("Add", x.clip(drop, -1, 0), x.scalar(1))
	x.addProduct(x.op("Where", x.columns(isMissing, owners), x.scalar(0), triangle), weights)
}
