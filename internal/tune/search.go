package tune

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/mlp"
)

const (
	// averaged is how many of the best networks join the default one. A validation period with few attacks
	// ranks close trials mostly by chance; their average is better than the one that came first.
	averaged = 3
)

// space is what a search varies in a network. The depth and the encoding stay, so that networks can be averaged.
var space = []Axis{
	{"hidden", []string{"64,32", "96,48", "128,64"}},
	{"rate", []string{"0.003", "0.006", "0.01"}},
	{"batch", []string{"64", "128", "256"}},
	{"epochs", []string{"30", "50", "80"}},
	{"per-class", []string{"8192", "16384", "32768"}},
	{"dropout", []string{"0", "0.1", "0.25"}},
	{"l2", []string{"1e-05", "5e-05", "0.0002"}},
}

// search tries the defaults, both linear models, and then random networks (Bergstra and Bengio, 2012).
// Trials run in rounds and are compared with earlier rounds only, so the outcome does not depend on timing.
func (t *tuner) search(ctx, limited context.Context) (*pipeline.Fitted, error) {
	given, random := t.job.Options.Settings, rand.New(rand.NewPCG(t.job.Options.Seed, 0x7e5))
	isLinear := given["learner"] != "" && given["learner"] != pipeline.MLP
	round := []pipeline.Settings{{}}
	switch {
	case !t.job.Splits.Valid.Decisive() && !isLinear: // nothing can choose, but averaging seeds needs no choice
		round = slices.Repeat(round, 1+averaged)
	case !t.job.Splits.Valid.Decisive():
	case isLinear && given["knots"] == "":
		round = append(round, pipeline.Settings{"knots": "0"}, pipeline.Settings{"knots": "8"})
	case given["learner"] == "" && t.job.Options.From == nil:
		round = append(round, pipeline.Settings{"learner": pipeline.Logistic}, pipeline.Settings{"learner": pipeline.SVM})
	}
	slots := parallel.Threads(t.job.Options.Threads)
	if c := t.job.Options.Cluster; c != nil {
		slots = c.Slots
	}
	t.planned = cmp.Or(t.Trials, DefaultTrials)
	t.train(ctx, limited, round[:min(len(round), t.planned)], nil)
	for len(t.done) < t.planned && t.failure == nil && limited.Err() == nil && t.job.Splits.Valid.Decisive() && !isLinear {
		round = make([]pipeline.Settings, min(max(6, 2*slots), t.planned-len(t.done)))
		for k := range round {
			round[k] = t.draw(random)
		}
		t.train(ctx, limited, round, t.medianRule())
	}
	if isLinear || t.failure != nil || t.done[0].fitted == nil {
		return t.best(), nil
	}
	return t.averageBest()
}

// draw picks a value for each setting that the user left open.
func (t *tuner) draw(random *rand.Rand) pipeline.Settings {
	s, o := pipeline.Settings{}, t.job.Options
	for _, axis := range space {
		s[axis.Name] = axis.Values[random.IntN(len(axis.Values))]
	}
	maps.DeleteFunc(s, func(name, _ string) bool {
		return o.Settings[name] != "" || name == "hidden" && o.From != nil || name == "per-class" && (o.Settings["recipe"] == "plain" || o.Settings["epochs"] != "")
	})
	return s
}

// medianRule drops a trial whose AP halfway is below the median of the earlier networks' there (Golovin et al., 2017).
func (t *tuner) medianRule() func(e mlp.Epoch, epochs int) bool {
	const enough = 4
	var halfway []float64
	for _, trial := range t.done {
		if trial.plan != nil && trial.plan.Learner == pipeline.MLP {
			if half := (trial.plan.Network.Epochs + 1) / 2; half <= len(trial.Training.History) {
				halfway = append(halfway, float64(trial.Training.History[half-1].ValidAP))
			}
		}
	}
	if slices.Sort(halfway); len(halfway) < enough {
		return nil
	}
	return func(e mlp.Epoch, epochs int) bool {
		return e.Epoch == (epochs+1)/2 && e.ValidAP < halfway[len(halfway)/2]
	}
}

// averageBest joins the default network with the best others. A single trial wins only if it is clearly better.
func (t *tuner) averageBest() (*pipeline.Fitted, error) {
	members, fitted := []*Trial{t.done[0]}, []*pipeline.Fitted{t.done[0].fitted}
	var single *Trial
	for _, trial := range t.rank(t.done) {
		if trial.fitted == nil {
			continue
		}
		if single = cmp.Or(single, trial); trial != t.done[0] && trial.plan.Learner == pipeline.MLP && len(members) <= averaged {
			members, fitted = append(members, trial), append(fitted, trial.fitted)
		}
	}
	average, err := t.job.Average(fitted)
	if err != nil || len(members) == 1 && single == members[0] || t.job.ClearlyBetter(single.fitted, average) {
		return t.best(), err
	}
	for _, trial := range members {
		trial.Outcome = Averaged
	}
	return average, nil
}
