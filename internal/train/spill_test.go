package train_test

import (
	"os"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/spill"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
	"example.com/rarebit/internal/train"
)

func TestSpilledTrainingHasTheSamePeriodsAndNearlyTheSameAP(t *testing.T) {
	records := 40_000
	if Race { // too few for AP to settle, but enough to show a race
		records = 4000
	}
	log := fixture.Untidy(t, records)
	for _, settings := range []string{"members=1 per-class=4000", "recipe=plain epochs=12", "learner=logistic recipe=plain"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			o := fixture.Options(t, settings)
			inMemory, want := fixture.Train(t, o, log)
			o.Reading.Space = fixture.TinySpace(t)
			spilled, got := fixture.Train(t, o, log)
			Equal(t, "the limit at which it spilled", got.Intake.SpilledAt, 1<<20)
			Equal(t, "the periods", got.Tallies, want.Tallies)
			Equal(t, "the overlap", got.Audit.Overlap.Records, want.Audit.Overlap.Records)
			Equal(t, "the conflicts", got.Audit.Conflicts, want.Audit.Conflicts)
			if !Race {
				Near(t, "AP", spilled.Test.AP, inMemory.Test.AP, 0.05)
			}
			if o.Settings.Epochs.IsSet {
				Equal(t, "the steps", got.Course.Iterations, want.Course.Iterations)
			}
		})
	}
}

func TestSpillingLeavesNoFilesAndNamesItsFailure(t *testing.T) {
	inputs, folder := fixture.Inputs(t, fixture.Flows(t, 3000, 1)), t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
	o := fixture.Options(t, "")
	o.Reading.Space = spill.New(1 << 20)
	Must(train.Prepare(t.Context(), inputs, o))(t)
	Equal(t, "it spilled", o.Reading.Space.Spilled(), true)
	o.Reading.Space.Close()
	Equal(t, "files left", len(Must(os.ReadDir(folder))(t)), 0)

	Check(t, os.Remove(folder))
	o.Reading.Space = fixture.TinySpace(t)
	_, err := train.Prepare(t.Context(), inputs, o)
	FailsAs(t, err, fault.ErrTemporaryFile, "does not fit in memory", folder, "TMPDIR")
}
