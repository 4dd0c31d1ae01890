package svm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"example.com/rarebit/dataset"
)

// Solver is a training method. Names ignore letter case.
type Solver string

// The solvers.
const (
	SDCA Solver = "sdca" // stochastic dual coordinate ascent; stops on the duality gap
	SGD  Solver = "sgd"  // stochastic gradient descent; stops when the scores settle
	None Solver = "none" // evaluates Options.Model and Options.Bias
)

// Options are those of vl_svmtrain, under the same names. The zero value trains a hinge loss with SDCA.
type Options struct {
	Solver  Solver
	Loss    Loss
	Epsilon float64 // the tolerance of the stopping test; zero selects 1e-3
	// MaxNumIterations limits the visits to records. Zero selects 10/λ or 200 epochs, whichever is more.
	MaxNumIterations int64
	BiasMultiplier   *float64  // the constant feature B; nil selects 1, and new(0.0) means no bias
	Weights          []float64 // a weight pᵢ ≥ 0 for each record; nil selects 1

	Model             []float64 // the first w, for SGD and None; nil selects zeros
	Bias              float64   // the first b, for SGD and None
	BiasLearningRate  *float64  // SGD's rate for the bias, relative to that of w; nil selects 0.5
	StartingIteration int64     // the iterations that Model has had, so that SGD resumes with small steps
	Dual              []float64 // an earlier Result.Dual on the same records and loss, from which SDCA resumes

	DiagnosticFunction  func(Info) // called at each diagnostic
	DiagnosticFrequency int64      // iterations between diagnostics; zero selects the number of records
	Verbose             int        // 1 logs the settings and the outcome; 2 also every diagnostic
	Log                 io.Writer  // nil selects standard error

	Seed    uint64
	Threads int // zero selects all cores
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Check reports the first option that is wrong whatever the data.
func (o Options) Check(lambda float64) error {
	_, err := o.resolve(lambda, 1)
	return err
}

// resolve checks the options and fills in their defaults.
func (o Options) resolve(lambda float64, records int) (Options, error) {
	o.Solver = cmp.Or(Solver(strings.ToLower(string(o.Solver))), SDCA)
	o.Loss = cmp.Or(Loss(strings.ToLower(string(o.Loss))), Hinge)
	o.BiasMultiplier = cmp.Or(o.BiasMultiplier, new(1.0))
	o.BiasLearningRate = cmp.Or(o.BiasLearningRate, new(0.5))
	if err := o.checkRanges(lambda); err != nil {
		return o, err
	}
	if err := o.checkChoices(lambda); err != nil {
		return o, err
	}
	if o.Log == nil {
		o.Log = os.Stderr
	}
	o.Epsilon = cmp.Or(o.Epsilon, 1e-3)
	o.DiagnosticFrequency = cmp.Or(o.DiagnosticFrequency, int64(records))
	if o.MaxNumIterations == 0 {
		byLambda := int64(min(math.Ceil(10/lambda), 1<<62))
		o.MaxNumIterations = max(byLambda, 200*int64(records))
	}
	return o, nil
}

func (o Options) checkRanges(lambda float64) error {
	for _, v := range []struct {
		name  string
		value float64
	}{
		{"lambda", lambda},
		{"Epsilon", o.Epsilon},
		{"MaxNumIterations", float64(o.MaxNumIterations)},
		{"BiasMultiplier", *o.BiasMultiplier},
		{"BiasLearningRate", *o.BiasLearningRate},
		{"StartingIteration", float64(o.StartingIteration)},
		{"DiagnosticFrequency", float64(o.DiagnosticFrequency)},
		{"Threads", float64(o.Threads)},
	} {
		if v.value < 0 || !isFinite(v.value*v.value) {
			return fmt.Errorf("%s is %v; it must be from 0 to 1e150", v.name, v.value)
		}
	}
	return nil
}

// checkChoices requires a known solver and loss, and options that suit the solver.
func (o Options) checkChoices(lambda float64) error {
	switch {
	case !slices.Contains([]Solver{SDCA, SGD, None}, o.Solver):
		return fmt.Errorf("solver %q is unknown; use sdca, sgd or none", o.Solver)
	case losses[o.Loss] == nil:
		return fmt.Errorf("loss %q is unknown; use hinge, hinge2, l1, l2 or logistic", o.Loss)
	case o.Solver != None && !isFinite(1/lambda):
		return fmt.Errorf("lambda is %v; training needs it above 0", lambda)
	case o.Solver == SDCA && (o.Model != nil || o.Bias != 0 || o.StartingIteration != 0):
		return errors.New("solver sdca cannot start from a Model, Bias or StartingIteration; use solver sgd, or leave them out")
	case o.Solver != SDCA && o.Dual != nil:
		return errors.New("only solver sdca starts from Dual")
	case !isFinite(o.Bias):
		return fmt.Errorf("option Bias is %v; it must be finite", o.Bias)
	case o.Bias != 0 && *o.BiasMultiplier == 0:
		return errors.New("a Bias needs a BiasMultiplier above 0")
	}
	return nil
}

// checkLists checks the labels, and the resolved options that have a value for each record or feature.
func (o Options) checkLists(labels []float64, shape dataset.Shape) error {
	isLabel := func(_ int, y float64) bool { return y*y == 1 || o.Solver == None }
	if err := checkList("labels", "record", labels, shape.Rows, "-1 or +1", isLabel); err != nil {
		return err
	}
	isWeight := func(_ int, p float64) bool { return p >= 0 }
	if err := checkList("Weights", "record", o.Weights, shape.Rows, "finite and not negative", isWeight); err != nil {
		return err
	}
	isAny := func(int, float64) bool { return true }
	if err := checkList("Model", "feature", o.Model, shape.Cols, "finite", isAny); err != nil {
		return err
	}
	low, high := losses[o.Loss].bounds()
	inBounds := func(i int, a float64) bool { return labels[i]*a >= low && labels[i]*a <= high }
	return checkList("Dual", "record", o.Dual, shape.Rows, "from the same labels and loss", inBounds)
}

// checkList requires that a list is nil or has the given length, and that ok accepts each value.
func checkList(name, item string, values []float64, length int, rule string, ok func(i int, value float64) bool) error {
	if values != nil && len(values) != length {
		return fmt.Errorf("%s has %d values and the data %d %ss; give one for each", name, len(values), length, item)
	}
	for i, value := range values {
		if !isFinite(value) || !ok(i, value) {
			return fmt.Errorf("%s: %s %d has %v; it must be %s", name, item, i+1, value, rule)
		}
	}
	return nil
}
