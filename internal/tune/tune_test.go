package tune_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/learn"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/source"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
	"example.com/rarebit/internal/train"
	"example.com/rarebit/internal/tune"
	"example.com/rarebit/mlp"
)

func try(t *testing.T, axes ...string) *tune.Options {
	t.Helper()
	o := new(tune.Options)
	for _, text := range axes {
		o.Try = append(o.Try, Must(tune.ParseAxis(text))(t))
	}
	return o
}

func run(t *testing.T, log string, base *train.Options, o *tune.Options) (*model.Model, *tune.Result) {
	t.Helper()
	m, r, err := tune.Run(t.Context(), fixture.Inputs(t, log), base, o)
	Check(t, err)
	return m, r
}

// noisy is a small log in which a fifth of the records are attacks, and no model is clearly the best.
func noisy(records int) string {
	random := rand.New(rand.NewPCG(1, 1))
	return fixture.Lines("ts,a,b,label", records, func(i int) string {
		attack := i % 5 / 4
		return fmt.Sprintf("%d,%.2f,%.2f,%d", 1_700_000_000+i, float64(attack)+random.NormFloat64(), random.NormFloat64(), attack)
	})
}

func TestAGridChoosesWhatTrainingAloneWouldGive(t *testing.T) {
	log := noisy(1000)
	m, r := run(t, log, fixture.Options(t, "epochs=3 hidden=4"), try(t, "rate=1e-6,0.05", "dropout=0,0.5"))
	Equal(t, "the trials", len(r.Trials), 4)
	for k, trial := range r.Trials {
		alone, _ := fixture.Train(t, fixture.Options(t, "epochs=3 hidden=4 "+pairs(trial.Settings)), log)
		Near(t, fmt.Sprint("AP with ", trial.Settings), trial.ValidAP, alone.Valid.AP, 1e-9)
		Equal(t, "it is chosen", trial.Choice == tune.Chosen, k == 0)
		Equal(t, "it beats the first", trial.ValidAP > r.Trials[0].ValidAP, false)
		if k == 0 {
			Equal(t, "the model is the same", bytes.Equal(Must(m.Marshal())(t), Must(alone.Marshal())(t)), true)
		}
	}
}

func pairs(s learn.Settings) string {
	var all []string
	for name, text := range s.Texts() {
		all = append(all, name+"="+text)
	}
	return strings.Join(all, " ")
}

func TestAGridSkipsCombinationsThatTrainTheSameModel(t *testing.T) {
	_, r := run(t, noisy(500), fixture.Options(t, "epochs=1"), try(t, "learner=mlp,logistic", "dropout=0,0.5"))
	var names []string
	for _, trial := range r.Trials {
		names = append(names, trial.Settings.String())
	}
	slices.Sort(names)
	Equal(t, "the trials", strings.Join(names, "; "), "--learner logistic; --learner mlp --dropout 0; --learner mlp --dropout 0.5")
}

func TestATrialThatDivergesLosesAndEndsNothing(t *testing.T) {
	base := fixture.Options(t, "epochs=2 optimizer=sgd")
	m, r := run(t, noisy(500), base, try(t, "rate=1e20,0.1"))
	Equal(t, "the rate chosen", m.Settings["rate"], "0.1")
	FailsAs(t, r.Trials[1].Err, mlp.ErrDiverged)
	_, _, err := tune.Run(t.Context(), fixture.Inputs(t, noisy(500)), base, try(t, "rate=1e20"))
	FailsAs(t, err, mlp.ErrDiverged)
}

func TestASearchAveragesItsBestNetworksAndStatesEachOnesSettings(t *testing.T) {
	m, r := run(t, noisy(600), fixture.Options(t, "epochs=4 learner=mlp members=1"), &tune.Options{Trials: 7})
	Equal(t, "the trials", len(r.Trials), 7)
	m = fixture.Reload(t, m)
	Equal(t, "the members", len(m.Members), 4)
	for _, trial := range r.Trials {
		if trial.Choice != tune.Averaged {
			continue
		}
		isIts := func(member model.Member) bool {
			stated := Must(learn.ParseSettings(member.Settings))(t)
			return stated.With(trial.Settings).String() == stated.String()
		}
		Equal(t, fmt.Sprint("a member states ", trial.Settings), slices.ContainsFunc(m.Members, isIts), true)
	}
	for _, member := range m.Members {
		widths := member.Shape().Widths
		Equal(t, "a member's hidden layers", member.Settings["hidden"], fmt.Sprintf("%d,%d", widths[1], widths[2]))
		Equal(t, "its epochs, which the user fixed", member.Settings["epochs"], "4")
		for name, text := range m.Settings {
			if name != "seed" && name != "members" {
				Equal(t, "its "+name+", which all are said to share", member.Settings[name], text)
			}
		}
	}
}

func TestASearchDependsOnNeitherTimingNorTheTestPeriod(t *testing.T) {
	search := func(log string, threads int) string {
		base := fixture.Options(t, "epochs=4 members=1")
		base.Reading.Threads = threads
		m, r := run(t, log, base, &tune.Options{Trials: 15})
		isWeak := func(trial tune.Trial) bool { return errors.Is(trial.Err, train.ErrWeak) }
		Equal(t, "a weak trial is dropped", slices.ContainsFunc(r.Trials, isWeak), true)
		m.Test = nil
		return string(Must(m.Marshal())(t))
	}
	log := noisy(600)
	late := strings.Index(log, "1700000510")
	relabelled := log[:late] + strings.NewReplacer(",0\n", ",1\n", ",1\n", ",0\n").Replace(log[late:])
	Equal(t, "the model is the same", search(log, 1) == search(relabelled, 3), true)
}

func TestASearchAveragesSeedsIfValidationCannotChoose(t *testing.T) {
	m, r := run(t, noisy(100), fixture.Options(t, "epochs=2 members=1"), &tune.Options{Trials: 50})
	Equal(t, "trials and members", [2]int{len(r.Trials), len(m.Members)}, [2]int{4, 4})
}

func TestATimeLimitStillGivesAModel(t *testing.T) {
	m, r := run(t, noisy(500), fixture.Options(t, "members=1"), &tune.Options{TimeLimit: time.Nanosecond})
	Equal(t, "the trials", len(r.Trials), 1)
	FailsAs(t, r.Trials[0].Err, train.ErrTimeUp)
	Equal(t, "the test records", m.Test.Records, 75)
}

func TestACancelledSearchResumesToTheSameBytes(t *testing.T) {
	log := noisy(600)
	base := fixture.Options(t, "epochs=4 members=1")
	base.Reading.Threads = 1
	unbroken, _ := run(t, log, base, &tune.Options{Trials: 12})

	base.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	best, _, err := tune.Run(ctx, fixture.Inputs(t, log), base, &tune.Options{Trials: 12, OnTrial: func(done, _ int, _ float64) {
		if done == 5 {
			cancel()
		}
	}})
	FailsAs(t, err, context.Canceled)
	Equal(t, "the test figures of the best so far", best.Test, nil)

	resumed, r := run(t, log, base, &tune.Options{Trials: 12})
	Equal(t, "the checkpoint", r.ResumedFrom, base.Checkpoint)
	Equal(t, "the model is the same", bytes.Equal(Must(resumed.Marshal())(t), Must(unbroken.Marshal())(t)), true)
}

func TestMistakesAreFoundBeforeTheLogIsRead(t *testing.T) {
	many := strings.Repeat("1,", 100) + "1"
	for want, o := range map[string]*tune.Options{
		"must be above 0":        {TimeLimit: -1},
		"does not go with":       {Trials: 2, Try: try(t, "rate=1").Try},
		"no effect on any trial": try(t, "learner=svm,logistic", "dropout=0,0.5"),
		"more than 10000":        try(t, "epochs="+many, "patience="+many),
	} {
		_, _, err := tune.Run(t.Context(), source.Paths(filepath.Join(t.TempDir(), "absent")), fixture.Options(t, ""), o)
		FailsAs(t, err, fault.ErrOption, want)
	}
}
