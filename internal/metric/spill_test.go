package metric

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/spill"
	. "example.com/rarebit/internal/testkit"
)

// spilled returns records whose every working array goes to a file. The caller closes their Space.
func spilled() *Scored {
	s := draw(rand.New(rand.NewPCG(7, 7)), 5000)
	s.Threshold = new(float32(1))
	s.Days = 1
	s.Space = spill.New(1 << 20)
	s.Space.Spill()
	return s
}

func TestVerdictsOutliveTheirFiles(t *testing.T) {
	s := spilled()
	j := Must(Evaluate(s))(t)
	c := Must(j.Compare("", s.Scores))(t)
	s.Space.Close()

	s.Space = nil
	want := evaluation(t, s)
	Equal(t, "the evaluation is that from memory", reflect.DeepEqual(j.Evaluation, want), true)
	Equal(t, "so are the comparison's curves", reflect.DeepEqual(c.Curves, want.Curves), true)
}

func TestUnwritableDiskIsAnError(t *testing.T) {
	s := spilled()
	defer s.Space.Close()
	j := Must(Evaluate(s))(t)
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing) // for Windows

	errs := map[string]error{}
	_, errs["Rank"] = Rank(s.Space, s.Scores, s.Attack)
	_, errs["Filter"] = j.Ranking.Filter(func(int) bool { return true })
	_, errs["Narrow"] = Narrow(s.Space, make([]float64, len(s.Scores)), nil)
	_, errs["Evaluate"] = Evaluate(s)
	_, errs["Compare"] = j.Compare("", s.Scores)
	_, errs["periods"] = s.periods(j.Ranking)
	for name, err := range errs {
		if !errors.Is(err, fault.ErrTemporaryFile) {
			t.Errorf("%s returned %v", name, err)
		}
	}
}
