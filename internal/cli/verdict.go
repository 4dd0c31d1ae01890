package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/report"
)

// minute shortens an RFC 3339 time.
func minute(stamp string) string {
	return strings.Replace(stamp[:min(len(stamp), len("2006-01-02T15:04"))], "T", " ", 1)
}

func (p *printer) training(r *pipeline.Report, m *model.Model) {
	if r.Note != "" {
		p.linef("%s\n", r.Note)
	}
	p.linef("%s records, %s of them attacks by %q; %s features.", count(r.Records), count(r.Attacks), r.Label, count(len(r.Features)))
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Dropped)) {
		byReason[r.Dropped[name]] = append(byReason[r.Dropped[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		p.linef("  Not used, as %s: %s", reason, brief(byReason[reason], 6))
	}
	rows := [][]string{{"", "records", "attacks", ""}}
	for k, t := range []pipeline.Tally{r.Splits.Train, r.Splits.Valid, r.Splits.Test} {
		if rows = append(rows, []string{[]string{"training", "validation", "test"}[k], count(t.Records), count(t.Attacks), ""}); t.From != "" {
			rows[k+1][3] = minute(t.From) + " to " + minute(t.To)
		}
	}
	p.linef("")
	p.table("lrrl", rows)
	p.linef("\n%s Trained in %.2g s.", report.Describe(m, &r.Training), r.Training.Seconds)

	j := report.OfTraining(r)
	if j.Evaluation == nil {
		return
	}
	p.verdict(j)
}

func (p *printer) verdict(j *report.Judgement) {
	p.linef("\n%s", p.emphasis(j.Title))
	for _, sentence := range j.Sentences() {
		p.linef("  %s", sentence)
	}
	p.families(j.Evaluation)
	if len(j.Audit.Warnings) > 0 {
		p.linef("\n%s", p.emphasis("Audit"))
	}
	for _, warning := range j.Audit.Warnings {
		p.linef("  %s", warning)
	}
}

func (p *printer) families(e *metric.Evaluation) {
	const listed = 10
	names := report.FamilyOrder(e)
	if len(names) == 0 {
		return
	}
	// The largest families are listed, whether seen or not.
	largest := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(e.Families[b].Records, e.Families[a].Records) })
	shown := largest[:min(len(largest), listed)]
	rows := [][]string{{"family", "records", "recall", "in top 100", ""}}
	for _, name := range names {
		if f := e.Families[name]; slices.Contains(shown, name) {
			if rows = append(rows, []string{name, count(f.Records), f.Recall.Percent(), f.InTop.Percent(), ""}); f.Seen != nil && !*f.Seen {
				rows[len(rows)-1][4] = "NOT SEEN IN TRAINING"
			}
		}
	}
	if len(names) > listed {
		rows = append(rows, []string{fmt.Sprintf("(%d smaller ones)", len(names)-listed)})
	}
	p.linef("")
	p.table("lrrrl", rows)
}
