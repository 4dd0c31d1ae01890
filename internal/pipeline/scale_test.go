package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/mlp"
)

func tinySpace(t *testing.T) *spill.Space {
	t.Helper()
	space := spill.New(1 << 20)
	t.Cleanup(space.Close)
	return space
}

func asJSON(t *testing.T, value any) string { return string(Must(json.Marshal(value))(t)) }

// untidy is a log out of order, with unlabelled and repeated records.
func untidy(t *testing.T, records int) string {
	t.Helper()
	lines := flows(t, records, 1)
	for i := 1; i < len(lines); i++ {
		if stamp, _, _ := strings.Cut(lines[i], ","); i%50 == 0 {
			lines[i] = stamp + lines[i/2][len(stamp):]
		} else if i%97 == 0 {
			lines[i] = strings.Replace(lines[i], "normal", "unknown", 1)
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(records, func(a, b int) { lines[a+1], lines[b+1] = lines[b+1], lines[a+1] })
	return Write(t, "flows.csv", strings.Join(lines, ""))
}

func TestSpillingChangesNoFigureOfAnEvaluation(t *testing.T) {
	log := untidy(t, 20_000)
	m, _, err := Train(t.Context(), []string{log}, &Options{Settings: Settings{"epochs": "1"}, Baseline: "none"})
	Check(t, err)
	for _, o := range []EvalOptions{{Model: m, TrainedOn: []string{untidy(t, 300)}, AgainstColumn: "duration"}, {ScoreColumn: "gap_mean"}} {
		want := asJSON(t, Must(Evaluate(t.Context(), []string{log}, &o))(t))
		o.Space = tinySpace(t)
		got := Must(Evaluate(t.Context(), []string{log}, &o))(t)
		Equal(t, "a note tells of it", strings.Contains(got.Notes[0], "temporary files"), true)
		got.Notes = got.Notes[1:]
		Equal(t, "the verdict", asJSON(t, got), want)
	}
}

func TestSpilledTrainingHasTheSamePeriodsAndNearlyTheSameAP(t *testing.T) {
	log := untidy(t, 40_000)
	for _, settings := range []Settings{{"members": "1", "per-class": "4000"}, {"recipe": "plain", "epochs": "12"}, {"learner": Logistic, "recipe": "plain"}} {
		o := &Options{Settings: settings, Baseline: "none"}
		_, want, err := Train(t.Context(), []string{log}, o)
		Check(t, err)
		o.Space = tinySpace(t)
		_, got, err := Train(t.Context(), []string{log}, o)
		Check(t, err)
		Equal(t, "the periods", got.Splits, want.Splits)
		Equal(t, "the duplicates", [2]int{got.Audit.Overlap.Records, got.Audit.Conflicts}, [2]int{want.Audit.Overlap.Records, want.Audit.Conflicts})
		Near(t, fmt.Sprint("AP with ", settings), got.Test.AP, want.Test.AP, 0.05)
		if settings["epochs"] != "" {
			Equal(t, "steps", got.Training.Iterations, want.Training.Iterations)
		}
	}
}

func TestSpilledRandomSplitsAreStratifiedAndKeepDuplicatesTogether(t *testing.T) {
	value := func(i int) int { return i * 7919 % 5000 * min(i/10_000, 1) } // a third of the records are one attack
	var text strings.Builder
	for i := range 30_000 { // as JSON, whose blocks differ in their columns
		fmt.Fprintf(&text, `{"x":%d,"label":%t%s}`+"\n", value(i), value(i)%2 == 0, []string{"", `,"uid":"a"`}[i/20_000])
	}
	for seed := range uint64(4) {
		o := &Options{Input: Input{Options: table.Options{Space: tinySpace(t)}}, Seed: seed}
		j := Must(Prepare(t.Context(), []string{Write(t, "log.jsonl", text.String())}, o))(t)
		Equal(t, "the later periods", [2]Tally{j.Splits.Valid, j.Splits.Test}, [2]Tally{{Records: 4500, Attacks: 3000}, {Records: 4500, Attacks: 3000}})
		periodOf := map[table.Cell]int{}
		for period, rows := range [][]int32{j.Train, j.Valid, j.Test} {
			for _, i := range rows {
				x := j.Row(int(i))[0]
				if other, seen := periodOf[x]; x.Float() != float32(value(int(i))) || seen && other != period {
					t.Fatalf("record %d holds %v, which lies in period %d and %d", i, x.Float(), other, period)
				}
				periodOf[x] = period
			}
		}
	}
}

func TestSpillingLeavesNoFilesAndNamesItsFailure(t *testing.T) {
	log, folder := Write(t, "log.csv", strings.Join(flows(t, 3000, 1), "")), t.TempDir()
	o := &Options{Input: Input{Options: table.Options{Space: spill.New(1 << 20)}}}
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, folder)
	}
	Must(Prepare(t.Context(), []string{log}, o))(t)
	o.Space.Close()
	Equal(t, "files left", len(Must(os.ReadDir(folder))(t)), 0)

	Check(t, os.Remove(folder))
	o.Space = tinySpace(t)
	_, err := Prepare(t.Context(), []string{log}, o)
	Fails(t, err, "does not fit in memory", folder, "TMPDIR")
}

func TestAResumedRunEndsWithTheSameModel(t *testing.T) {
	log, errKilled := untidy(t, 5000), errors.New("killed")
	for _, space := range []*spill.Space{nil, tinySpace(t)} {
		o := Options{Input: Input{Options: table.Options{Space: space}}, Settings: Settings{"per-class": "500"}, Baseline: "none"}
		train := func() ([]byte, error) {
			m, _, err := Train(t.Context(), []string{log}, &o)
			if err != nil {
				return nil, err
			}
			return m.Marshal()
		}
		unbroken, first := Must(train())(t), 0
		o.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
		for _, last := range []int{5, 30, 0} {
			first, o.OnEpoch = 0, func(e mlp.Epoch, _ int) error {
				if first == 0 {
					first = e.Epoch
				}
				if e.Epoch == last {
					return errKilled
				}
				return nil
			}
			if resumed, err := train(); last == 0 {
				Equal(t, "the same model", err == nil && bytes.Equal(resumed, unbroken), true)
			}
		}
		Equal(t, "it began anew", first == 1, false)

		o.Seed++
		_, err := train()
		Fails(t, err, "other records or options")
		content := Must(os.ReadFile(o.Checkpoint))(t)
		Check(t, os.WriteFile(o.Checkpoint, content[:len(content)-9], 0o600))
		_, err = train()
		Fails(t, err, "damaged")
		o.Checkpoint = log
		_, err = train()
		Fails(t, err, "not a checkpoint")
	}
}

// localCluster runs each task in this process, on three parts.
func localCluster(t *testing.T, normal int) *Cluster {
	t.Helper()
	return &Cluster{Folder: t.TempDir(), Slots: 2, Normal: normal, Run: func(ctx context.Context, r *Request) error {
		var out bytes.Buffer
		for k := range 3 {
			task := Decoded[Task](t, r.Files[0])
			if err := task.Do(ctx, &out, &Assignment{Folder: filepath.Dir(r.Into), File: r.Table, Part: table.Part{Index: k, Count: 3}, Share: 1.0 / 3}); err != nil {
				return err
			}
		}
		return os.WriteFile(r.Into, out.Bytes(), 0o600)
	}}
}

func TestAClusterJudgesEveryRecord(t *testing.T) {
	log := untidy(t, 20_000)
	lines := slices.Collect(strings.Lines(string(Must(os.ReadFile(log))(t))))
	for _, o := range []Options{{Valid: "2026-03-10", Test: "2026-03-13"}, {Test: Write(t, "test.csv", strings.Join(flows(t, 3000, 2), ""))}, {}} {
		o.Cluster, o.Operating.Budget, o.Settings = localCluster(t, 3000), "40/day", Settings{"epochs": "5"}
		m, r, err := Train(t.Context(), []string{log}, &o)
		Check(t, err)
		period := func(tally Tally) string {
			from, _ := table.ParseTime(tally.From)
			to, _ := table.ParseTime(tally.To)
			return Write(t, "period.csv", strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
				at, isTime := table.ParseTime(line[:strings.IndexByte(line, ',')])
				return isTime && (at < from || at > to)
			}), ""))
		}
		judge := func(m *model.Model, path string) *Verdict {
			return Must(Evaluate(t.Context(), []string{path}, &EvalOptions{Model: m}))(t)
		}
		test := o.Test
		if !strings.HasSuffix(test, ".csv") {
			test = period(r.Splits.Test)
			Equal(t, "all records", [2]int{r.Records, r.Ignored}, [2]int{judge(m, log).Records, judge(m, log).Ignored})
		}
		for _, pair := range [][2]any{{r.Valid.Operation, judge(m, period(r.Splits.Valid)).Operation}, {r.Test.AP, judge(m, test).AP}, {r.Test.Families, judge(m, test).Families}} {
			Equal(t, "a figure", asJSON(t, pair[0]), asJSON(t, pair[1]))
		}
		Equal(t, "the budget holds", r.Valid.AlertsPerDay <= 40 && r.Valid.AlertsPerDay > 39, true)
		if o.Valid == "" {
			Near(t, "validation's share", float64(r.Splits.Valid.Records)/20_000, 0.15, 0.025)
		}
	}
}

func TestTrialsFromAClusterEqualLocalOnes(t *testing.T) {
	log, trials := untidy(t, 3000), []Trial{{Settings{"epochs": "3"}, 1}, {Settings{"learner": SVM}, 0}}
	o := &Options{Cluster: localCluster(t, 500)}
	ahead, alone := Must(Prepare(t.Context(), []string{log}, o))(t), Must(Prepare(t.Context(), []string{log}, o))(t)
	Check(t, ahead.FitAhead(t.Context(), trials))
	Equal(t, "fits", len(ahead.progress.Fits), 3)
	for _, trial := range trials {
		plan := Must(alone.Plan(trial))(t)
		got, want := Must(ahead.Fit(t.Context(), plan, 0, nil))(t), Must(alone.Fit(t.Context(), plan, 0, nil))(t)
		got.Training.Seconds, want.Training.Seconds = 0, 0
		Equal(t, "the fit", asJSON(t, []any{got.ValidScores, got.Training, got.Calibration}), asJSON(t, []any{want.ValidScores, want.Training, want.Calibration}))
	}
}
