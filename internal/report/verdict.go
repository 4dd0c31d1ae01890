// Package report puts findings into words, and into one self-contained HTML page.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
)

// Judgement is the findings on one set of records, from training or from an evaluation.
type Judgement struct {
	Title string
	*metric.Evaluation
	Rival     *metric.Comparison // may be nil
	Budget    *pipeline.Budget   // likewise
	Threshold *float32           // likewise
	Audit     *pipeline.Audit
}

// OfTraining judges the test period or, failing that, the validation period. Evaluation is nil if there is neither.
func OfTraining(r *pipeline.Report) *Judgement {
	j := &Judgement{Title: "Test period", Evaluation: r.Test, Budget: r.Budget, Threshold: &r.Threshold, Audit: r.Audit}
	baseline := cmp.Or(r.Baseline, new(pipeline.Baseline))
	if j.Rival = baseline.Test; r.Test == nil {
		j.Title, j.Evaluation, j.Rival = "Validation period (it steered the model, so these figures are too kind; there is no test period)", r.Valid, baseline.Valid
	}
	return j
}

// OfEvaluation judges the files of an evaluation.
func OfEvaluation(v *pipeline.Verdict) *Judgement {
	return &Judgement{"Evaluation", v.Evaluation, v.Against, v.Budget, v.Threshold, v.Audit}
}

// Count writes a number in whole units, with commas between the thousands.
func Count[T ~int | ~int64 | ~float64](n T) string {
	digits := strconv.FormatFloat(float64(n), 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Describe names a model in a sentence. t may be nil.
func Describe(m *model.Model, t *pipeline.Training) string {
	if m.Learner != pipeline.MLP {
		kind := map[string]string{pipeline.SVM: "A linear SVM", pipeline.Logistic: "Logistic regression"}[m.Learner]
		return fmt.Sprintf("%s with %s parameters, at lambda %s.", kind, Count(m.Network.Parameters()), m.Settings["lambda"])
	}
	var widths []string
	for _, width := range m.Network.Widths() {
		widths = append(widths, strconv.Itoa(width))
	}
	text := fmt.Sprintf("A %s network with %s parameters", strings.Join(widths, "-"), Count(m.Network.Parameters()))
	if t != nil && t.Members > 1 {
		text += fmt.Sprintf(": the average of %d, of which the first is from epoch %d of %d", t.Members, t.BestEpoch, t.Epochs)
	} else if t != nil {
		text += fmt.Sprintf(", from epoch %d of %d", t.BestEpoch, t.Epochs)
	}
	return text + "."
}

func interval(bounds [2]metric.Figure, format string) string {
	if !bounds[0].Defined() {
		return "too few records for an interval"
	}
	return fmt.Sprintf("95%% interval "+format+" to "+format, float64(bounds[0]), float64(bounds[1]))
}

// Sentences is the verdict.
func (j *Judgement) Sentences() []string {
	var text []string
	sayf := func(format string, args ...any) { text = append(text, fmt.Sprintf(format, args...)) }
	if j.AP.Defined() {
		sayf("Average precision is %v (%s); random scores would give %v. ROC AUC is %v.", j.AP, interval(j.APInterval, "%.3f"), j.BaseRate, j.ROCAUC)
	} else {
		sayf("Average precision and ROC AUC are undefined: among the %s records, %s.", Count(j.Records), j.Reason)
	}
	if c := j.Rival; c != nil && c.AP.Defined() {
		sayf("Against %s (AP %v), this is %s: %+.3f (%s).", c.Name, c.AP, c.Verdict(), float64(c.Difference), interval(c.Interval, "%+.3f"))
	}
	if j.Threshold != nil {
		sayf("A threshold of %.3g raises %s alerts on %s records with %s attacks: precision %s, recall %s.",
			*j.Threshold, Count(j.Alerts), Count(j.Records), Count(j.Attacks), j.Precision.Percent(), j.Recall.Percent())
	}
	if b := j.Budget; b != nil && b.PromisedRate.Defined() {
		sayf("It was set by %s, which promised %s; it delivered %s.", b.Rule, j.pace(b.PromisedPerDay, b.PromisedRate), j.pace(b.DeliveredPerDay, b.DeliveredRate))
	} else if b != nil {
		sayf("It was set by %s.", b.Rule)
	}
	if b := j.AtBaseRate; b != nil {
		sayf("If %s of real records are attacks, precision would be %s.", metric.Figure(b.BaseRate).Percent(), b.Precision.Percent())
		if j.FalsePositiveRate == 0 { // the rule of three
			bound := metric.Figure(b.BaseRate) * j.Recall
			sayf("That rests on no false alert in %s normal records; it could be as low as %s.", Count(j.Records-j.Attacks),
				(bound / (bound + metric.Figure(3*(1-b.BaseRate))/metric.Figure(j.Records-j.Attacks))).Percent())
		}
	}
	var unseen, records int
	var found metric.Figure
	for _, f := range j.Families {
		if f.Seen != nil && !*f.Seen {
			unseen, records, found = unseen+1, records+f.Records, found+f.Recall*metric.Figure(f.Records)
		}
	}
	if unseen > 0 {
		sayf("Training never saw %d of the %d attack families; of their %s records it finds %s.", unseen, len(j.Families), Count(records), (found / metric.Figure(records)).Percent())
	}
	return text
}

// pace gives alerts by the day or hour where both periods have a clock, and else as a share of the records.
func (j *Judgement) pace(perDay, share metric.Figure) string {
	switch {
	case !j.Budget.PromisedPerDay.Defined() || !j.Budget.DeliveredPerDay.Defined():
		return "alerts on " + share.Percent() + " of records"
	case j.Days < 0.5 && !strings.Contains(j.Budget.Rule, "/d") || strings.Contains(j.Budget.Rule, "/h"):
		return amount(perDay/24) + " alerts an hour"
	}
	return amount(perDay) + " alerts a day"
}

func amount(x metric.Figure) string {
	if x < 10 {
		return strconv.FormatFloat(float64(x), 'f', 1, 64)
	}
	return Count(x)
}

// FamilyOrder lists the families: those that training did not see, and then the others, each by size.
func FamilyOrder(e *metric.Evaluation) []string {
	rank := func(f metric.Family) int {
		if f.Seen != nil && !*f.Seen {
			return f.Records + e.Records
		}
		return f.Records
	}
	return slices.SortedFunc(maps.Keys(e.Families), func(a, b string) int {
		return cmp.Or(rank(e.Families[b])-rank(e.Families[a]), cmp.Compare(a, b))
	})
}
