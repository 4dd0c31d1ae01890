package metric

import (
	"fmt"
	"slices"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestRequirementsByHand(t *testing.T) {
	e := &Evaluation{AP: 0.5}
	for _, text := range []string{"ap>=0.5", "ap<=0.5", "ap>0.4", " AP < 60 % "} {
		Check(t, Must(ParseRequirement(text))(t).Check(e, nil))
	}
	for text, message := range map[string]string{
		"ap>0.5":        "the requirement ap>0.5 is not met: ap is 0.5",
		"ap<50%":        "the requirement ap<0.5 is not met: ap is 0.5",
		"difference>=0": "difference is undefined",
	} {
		Fails(t, Must(ParseRequirement(text))(t).Check(e, nil), message)
	}
}

// An accepted requirement bounds a known figure by a finite number, and reads back the same when written out.
func FuzzParseRequirement(f *testing.F) {
	MinimizeBriefly(f)
	for _, text := range []string{"ap>=0.6", " FPR < 0.1 % ", "difference_low>-1e-3", "ap=1", "ap>1e999", "ap>.", "f1>0", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseRequirement(text)
		if err != nil {
			Fails(t, err, "FIGURE>=NUMBER", "roc_auc")
			return
		}
		Equal(t, "the figure is known", slices.Contains(figureNames(), r.figure), true)
		Equal(t, "the bound is finite", r.bound.Defined(), true)
		Equal(t, "an undefined figure meets it", r.isMetBy(Undefined), false)

		inclusive := r.relation == ">=" || r.relation == "<="
		Equal(t, "the bound itself meets it", r.isMetBy(r.bound), inclusive)

		written := fmt.Sprintf("%s%s%g", r.figure, r.relation, float64(r.bound))
		Equal(t, "the requirement read back", Must(ParseRequirement(written))(t), r)
	})
}
