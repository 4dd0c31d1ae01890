package svm

import (
	"fmt"
	"strings"
)

// Info is the state of training at a diagnostic: vl_svmtrain's INFO.
type Info struct {
	Solver         Solver
	Lambda         float64
	BiasMultiplier float64
	Bias           float64 // b

	Iteration   int64   // records visited
	Epoch       float64 // Iteration divided by the number of records
	ElapsedTime float64 // seconds

	Objective, Regularizer, Loss float64 // the first is the sum of the others

	// ScoreVariation, for SGD, is the root mean square change of the scores between their last two
	// visits. It is infinite until every record has been visited.
	ScoreVariation float64
	// For SDCA. DualityGap = Objective − DualObjective bounds how far Objective is from the optimum.
	DualObjective, DualLoss, DualityGap float64
}

type field struct {
	name  string
	value float64
}

// fields lists the measurements that apply to the solver, under the manual's names.
func (i Info) fields() []field {
	var fields []field
	add := func(name string, value float64) { fields = append(fields, field{name: name, value: value}) }
	add("epoch", i.Epoch)
	add("elapsedTime", i.ElapsedTime)
	add("objective", i.Objective)
	add("regularizer", i.Regularizer)
	add("loss", i.Loss)
	switch i.Solver {
	case SGD:
		add("scoreVariation", i.ScoreVariation)
	case SDCA:
		add("dualObjective", i.DualObjective)
		add("dualLoss", i.DualLoss)
		add("dualityGap", i.DualityGap)
	case None:
	}
	add("bias", i.Bias)
	return fields
}

func (i Info) String() string {
	items := []string{fmt.Sprint("iteration ", i.Iteration)}
	for _, f := range i.fields() {
		items = append(items, fmt.Sprintf("%s %.6g", f.name, f.value))
	}
	return strings.Join(items, ", ")
}

// MarshalJSON writes the fields that apply to the solver, spelled as in the manual. An infinite value is null.
func (i Info) MarshalJSON() ([]byte, error) {
	text := fmt.Appendf(nil, `{"solver":%q,"lambda":%v,"biasMultiplier":%v,"iteration":%d`,
		i.Solver, i.Lambda, i.BiasMultiplier, i.Iteration)
	for _, f := range i.fields() {
		if isFinite(f.value) {
			text = fmt.Appendf(text, ",%q:%v", f.name, f.value)
		} else {
			text = fmt.Appendf(text, ",%q:null", f.name)
		}
	}
	return append(text, '}'), nil
}
