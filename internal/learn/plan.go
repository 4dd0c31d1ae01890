package learn

import (
	"fmt"
	"maps"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/schema"
	"example.com/rarebit/mlp"
	"example.com/rarebit/svm"
)

// Plan is settings with nothing left open, ready to be fitted.
type Plan struct {
	Settings Settings
	Encoding feature.Recipe
	Learners []Learner // one for each member
	Trial    uint64    // varies the run's seed
}

// NewPlan fills in the recipe's defaults for a training period of the given size. from, if not nil, is a model to go on from.
func NewPlan(given Settings, size schema.Tally, from *model.Model) (*Plan, error) {
	if from != nil {
		var err error
		given, err = continuing(given, from)
		if err != nil {
			return nil, err
		}
	}
	kind := given.Learner.Or(MLP)
	for _, setting := range All {
		if setting.IsSet(&given) && !setting.AppliesTo(kind) {
			return nil, fault.Optionf("%v has no effect on {learner} %s; leave it out", fault.Option(setting.Name), kind)
		}
	}
	if given.Momentum.IsSet && given.Optimizer.Value != Momentum {
		return nil, fault.Optionf("{momentum} needs {optimizer=momentum}")
	}
	s := defaults(given, size).With(given).Relevant()
	plan := &Plan{Settings: s, Encoding: feature.Recipe{Knots: s.Knots.Value, Clip: float32(s.Clip.Value)}}
	if kind != MLP {
		plan.Learners = []Learner{newLinear(&s)}
		return plan, nil
	}
	options := networkOptions(&s)
	if err := options.Check(); err != nil {
		return nil, fault.Optionf("%w", err)
	}
	for k := range s.Members.Value {
		if from != nil {
			options.Start = from.Members[k].Predictor.(model.Layered).Network //nolint:forcetypeassert // every member is
		}
		plan.Learners = append(plan.Learners, network{options})
	}
	return plan, nil
}

// Kind is the plan's learner.
func (p *Plan) Kind() Kind { return p.Settings.Learner.Value }

// key names a member's fit in a checkpoint.
func (p *Plan) key(member int) string { return fmt.Sprint(p.Settings, p.Encoding, p.Trial, member) }

// continuing sets what an earlier model has settled. A linear one goes on as a network without hidden layers.
func continuing(given Settings, from *model.Model) (Settings, error) {
	for _, name := range []string{"learner", "knots", "clip", "hidden", "members", "activation", "init"} {
		if Find(name).IsSet(&given) {
			return given, fault.Optionf("%v is fixed by the model of {From}; leave it out", fault.Option(name))
		}
	}
	kept := maps.Clone(from.Members[0].Settings)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return name != "recipe" && name != "knots" && name != "clip" && name != "init"
	})
	s, err := ParseSettings(kept)
	if err != nil {
		return given, fault.Of(fault.ErrDamagedModel, "the settings of the model of {From} are damaged: %v", err.Error())
	}
	shape := from.Members[0].Shape()
	s.Learner = Set(MLP)
	s.Members = Set(len(from.Members))
	s.Hidden = Set(hiddenOf(shape))
	if shape.Activation != "" {
		s.Activation = Set(shape.Activation)
	}
	return s.With(given), nil
}

func hiddenOf(shape model.Shape) []int { return shape.Widths[1 : len(shape.Widths)-1] }

func networkOptions(s *Settings) mlp.Options {
	o := mlp.Options{
		Hidden:      s.Hidden.Value,
		Activation:  s.Activation.Value,
		Init:        s.Init.Value,
		PriorBias:   s.PriorBias.Value,
		Epochs:      s.Epochs.Value,
		Batch:       s.Batch.Value,
		Optimizer:   mlp.Adam{},
		Rate:        s.Rate.Value,
		Schedule:    s.Schedule.Value.Course,
		L2:          s.L2.Value,
		WeightDecay: s.WeightDecay.Value,
		Dropout:     s.Dropout.Value,
		PosWeight:   s.PosWeight.Value,
		EarlyStop:   s.EarlyStop.Value,
		Patience:    s.Patience.Value,
		PerClass:    s.PerClass.Value,
		Precision:   s.Precision.Value,
	}
	switch s.Optimizer.Value {
	case SGD:
		o.Optimizer = mlp.SGD{}
	case Momentum:
		o.Optimizer = mlp.Momentum{Mu: s.Momentum.Value}
	}
	return o
}

func newLinear(s *Settings) linear {
	return linear{loss: s.Loss.Or(svm.Logistic), lambda: s.Lambda.Value, perClass: s.PerClass.Value, posWeight: s.PosWeight.Value}
}
