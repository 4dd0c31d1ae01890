package pipeline

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/mlp"
	"example.com/rarebit/svm"
)

// The learners.
const (
	MLP      = "mlp"
	SVM      = "svm"
	Logistic = "logistic"
)

// Settings are the choices of a learner, by the names of their flags. The recipe supplies those that are absent.
// In this one form they come from the command line, are varied by tune, and are saved in the model.
type Settings map[string]string

// Setting describes one of them.
type Setting struct {
	Name, Help string
	Learners   []string // nil if it applies to all
}

var (
	forNetworks = []string{MLP}
	forLinear   = []string{SVM, Logistic}
)

// AllSettings lists every setting. A word in back quotes names the flag's argument.
var AllSettings = []Setting{
	{"learner", "the `kind` of model: mlp, svm or logistic (default mlp)", nil},
	{"recipe", "the `set` of defaults: auto detects best; plain is the textbook's (default auto)", nil},
	{"knots", "the most knots, `N`, at which a number's effect may bend; 0 for none", nil},
	{"clip", "hold standardized numbers within ±`Z`", nil},
	{"per-class", "visit at most `N` records of each class in an epoch, with correcting weights; 0 for all", nil},
	{"pos-weight", "the loss `weight` of attacks: a number, or balanced (default 1)", nil},
	{"dtype", "the `type` of the factors in a network's training: f32, bf16, or auto for bf16 where that is faster (default auto)", nil},
	{"hidden", "the `widths` of the hidden layers, such as 64,64, or none", forNetworks},
	{"members", "train `N` networks from different seeds, and average their scores", forNetworks},
	{"activation", "the hidden units' `function`: relu, tanh or sigmoid (default relu)", forNetworks},
	{"init", "the `rule` for the first weights: uniform (PyTorch's), glorot or he (default uniform)", forNetworks},
	{"prior-bias", "start the output at the log-odds of the classes: `yes` or no", forNetworks},
	{"batch", "records in a step: `N`, or full", forNetworks},
	{"epochs", "passes over the training records: `N`", forNetworks},
	{"optimizer", "the update `rule`: sgd, momentum, adam or adamw (default adam)", forNetworks},
	{"rate", "the learning `rate` (default 0.1 for sgd, 0.01 for momentum; the recipe's for adam)", forNetworks},
	{"momentum", "`MU` of the momentum optimizer (default 0.9)", forNetworks},
	{"schedule", "the rate's `course`: constant, linear[:UNTIL[:FLOOR]], step[:EVERY[:BY]], plateau[:PATIENCE[:BY]], cosine or one-cycle[:WARMUP]", forNetworks},
	{"l2", "add `LAMBDA` times the weights to the gradient (default 0)", forNetworks},
	{"weight-decay", "shrink the weights by rate times `DECAY` in each step; with adam this is AdamW", forNetworks},
	{"dropout", "the `chance` of dropping a hidden unit in training", forNetworks},
	{"early-stop", "the validation `figure` that picks the epoch: ap, loss or none (default ap)", forNetworks},
	{"patience", "stop after `N` epochs without a better one; 0 runs them all", forNetworks},
	{"lambda", "a linear model's regularization `strength` (default: the best on validation)", forLinear},
	{"loss", "the SVM's `loss`: hinge, hinge2, l1 or l2 (default hinge)", []string{SVM}},
}

// Applies reports whether the named setting exists, and whether it has an effect on the learner.
func Applies(name, learner string) (exists, applies bool) {
	k := slices.IndexFunc(AllSettings, func(s Setting) bool { return s.Name == name })
	return k >= 0, k >= 0 && (AllSettings[k].Learners == nil || slices.Contains(AllSettings[k].Learners, learner))
}

// With returns s with other's values on top.
func (s Settings) With(other Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, other)
	return merged
}

func (s Settings) String() string {
	var flags []string
	for _, setting := range AllSettings {
		if value, given := s[setting.Name]; given {
			flags = append(flags, "--"+setting.Name+" "+value)
		}
	}
	return strings.Join(flags, " ")
}

// Plan is a full set of settings, parsed.
type Plan struct {
	Settings Settings
	Learner  string
	Members  int
	Encoding feature.Recipe
	Network  mlp.Options // linear models read PosWeight and PerClass
	Lambda   float64     // zero selects a search
	Loss     svm.Loss

	key string // of one member, in a checkpoint
}

// parser reads settings, and keeps the first error.
type parser struct {
	Settings
	err error
}

func (p *parser) fail(name, wanted string) {
	p.err = cmp.Or(p.err, Usagef("--%s %s: use %s", name, p.Settings[name], wanted))
}

func (p *parser) choice(name string, choices ...string) string {
	if !slices.Contains(choices, p.Settings[name]) {
		p.fail(name, strings.Join(choices[:len(choices)-1], ", ")+" or "+choices[len(choices)-1])
	}
	return p.Settings[name]
}

func (p *parser) numberIn(name, text string, low, below float64, wanted string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x >= low && x < below) {
		p.fail(name, wanted)
	}
	return x
}

func (p *parser) positive(name string) float64 {
	return p.numberIn(name, p.Settings[name], 1e-300, 1e30, "a number above 0")
}

func (p *parser) notNegative(name string) float64 {
	return p.numberIn(name, p.Settings[name], 0, 1e30, "a number of 0 or more")
}

func (p *parser) share(name string) float64 {
	return p.numberIn(name, p.Settings[name], 0, 1, "a number from 0 to below 1")
}

func (p *parser) count(name string, least, most int) int {
	n, err := strconv.Atoi(p.Settings[name])
	if err != nil || n < least || n > most {
		p.fail(name, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

// Plan fills in the recipe's defaults for data of the given size, and parses the result.
func (s Settings) Plan(size Size, from *model.Model) (*Plan, error) {
	given := Settings{}
	for name, value := range s {
		given[name] = strings.ToLower(strings.TrimSpace(value))
	}
	if from != nil {
		if err := given.continueFrom(from); err != nil {
			return nil, err
		}
	}
	p := &parser{Settings: Settings{"learner": MLP, "recipe": "auto"}.With(given)}
	plan := &Plan{Learner: p.choice("learner", MLP, SVM, Logistic)}
	p.Settings = defaults(p.choice("recipe", "auto", "plain"), p.Settings, size).With(p.Settings)
	for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
		exists, applies := Applies(name, plan.Learner)
		if _, isGiven := given[name]; !exists {
			return nil, Usagef("there is no setting %q", name)
		} else if isGiven && !applies && p.err == nil {
			return nil, Usagef("--%s has no effect on --learner %s; leave it out", name, plan.Learner)
		} else if !applies {
			delete(p.Settings, name)
		}
	}

	plan.Encoding = feature.Recipe{Knots: p.count("knots", 0, 256), Clip: float32(p.numberIn("clip", p.Settings["clip"], 0.1, feature.Limit+1, "a number from 0.1 to 1e6"))}
	if k := plan.Encoding.Knots; k > 0 && k < 4 {
		p.fail("knots", "0, or 4 to 256")
	}
	plan.Network.PerClass, plan.Network.PosWeight = p.count("per-class", 0, math.MaxInt32), mlp.Balanced
	if p.Settings["pos-weight"] != "balanced" {
		plan.Network.PosWeight = p.numberIn("pos-weight", p.Settings["pos-weight"], 1e-12, 1e12, "a number above 0, or balanced")
	}
	if _, isGiven := p.Settings["dtype"]; isGiven {
		plan.Network.Precision = mlp.Precision(p.choice("dtype", "auto", "f32", "bf16"))
	}
	switch plan.Loss, plan.Members = svm.Logistic, 1; plan.Learner {
	case MLP:
		plan.Members = p.count("members", 1, 16)
		p.network(&plan.Network)
	case SVM:
		plan.Loss = svm.Loss(p.choice("loss", "hinge", "hinge2", "l1", "l2"))
	}
	if _, isGiven := p.Settings["lambda"]; isGiven {
		plan.Lambda = p.positive("lambda")
	}
	if _, isGiven := given["momentum"]; isGiven && p.Settings["optimizer"] != "momentum" {
		p.err = cmp.Or(p.err, Usagef("--momentum needs --optimizer momentum"))
	}
	if err := cmp.Or(p.err, plan.Network.Check()); err != nil {
		if !errors.As(err, new(UsageError)) {
			err = UsageError{err}
		}
		return nil, err
	}
	plan.Settings = p.Settings
	return plan, nil
}

// continueFrom fixes the settings that an earlier model has settled. A linear one goes on as a network without hidden layers.
func (s Settings) continueFrom(m *model.Model) error {
	for _, name := range []string{"learner", "knots", "clip", "hidden", "members", "activation", "init"} {
		if _, isGiven := s[name]; isGiven {
			return Usagef("--%s is fixed by the model of --from; leave it out", name)
		}
		if value, known := m.Settings[name]; known {
			s[name] = value
		}
	}
	s["recipe"], s["learner"] = cmp.Or(s["recipe"], m.Settings["recipe"], "auto"), MLP
	s["hidden"], s["members"] = cmp.Or(s["hidden"], "none"), "1"
	return nil
}

func (p *parser) network(o *mlp.Options) {
	if hidden := p.Settings["hidden"]; hidden != "none" {
		for _, text := range strings.FieldsFunc(hidden+" ", func(r rune) bool { return strings.ContainsRune(",x-", r) }) {
			width, err := strconv.Atoi(strings.TrimSpace(text))
			if o.Hidden = append(o.Hidden, width); err != nil || width < 1 || hidden[0] == '-' {
				p.fail("hidden", "widths of 1 or more, such as 64,64, or none")
			}
		}
	}
	o.Activation, o.Init = mlp.Activation(p.choice("activation", "relu", "tanh", "sigmoid")), mlp.Init(p.choice("init", "uniform", "glorot", "he"))
	o.PriorBias, o.EarlyStop = p.choice("prior-bias", "yes", "no") == "yes", mlp.EarlyStop(p.choice("early-stop", "ap", "loss", "none"))
	if o.Batch = mlp.FullBatch; p.Settings["batch"] != "full" {
		o.Batch = p.count("batch", 1, math.MaxInt32)
	}
	o.Epochs, o.Patience = p.count("epochs", 1, 1_000_000), p.count("patience", 0, 1_000_000)
	o.Rate, o.L2, o.WeightDecay, o.Dropout = p.positive("rate"), p.notNegative("l2"), p.notNegative("weight-decay"), p.share("dropout")
	switch o.Optimizer = (mlp.Adam{}); p.choice("optimizer", "sgd", "momentum", "adam", "adamw") {
	case "sgd":
		o.Optimizer = mlp.SGD{}
	case "momentum":
		o.Optimizer = mlp.Momentum{Mu: p.share("momentum")}
	}
	o.Schedule = p.schedule()
}

func (p *parser) schedule() mlp.Schedule {
	const wanted = "constant, linear[:UNTIL[:FLOOR]], step[:EVERY[:BY]], plateau[:PATIENCE[:BY]], cosine or one-cycle[:WARMUP], with shares between 0 and 1"
	parts, used := strings.Split(p.Settings["schedule"], ":"), 1
	next := func(low, below float64) float64 {
		if used++; used > len(parts) {
			return 0
		}
		return p.numberIn("schedule", parts[used-1], low, below, wanted)
	}
	var s mlp.Schedule
	switch parts[0] {
	case "constant":
		s = mlp.Constant{}
	case "linear":
		s = mlp.Linear{Until: next(1e-9, 1+1e-9), Floor: next(1e-9, 1)}
	case "step":
		s = mlp.Step{Every: int(next(1, 1e9)), By: next(1e-9, 1)}
	case "plateau":
		s = mlp.Plateau{Patience: int(next(1, 1e9)), By: next(1e-9, 1)}
	case "cosine":
		s = mlp.Cosine{}
	case "one-cycle", "onecycle":
		s = mlp.OneCycle{Warmup: next(1e-9, 1)}
	}
	if s == nil || used < len(parts) {
		p.fail("schedule", wanted)
	}
	return s
}
