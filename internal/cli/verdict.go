package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/rarebit"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/schema"
)

// minute shortens an RFC 3339 time.
func minute(stamp string) string {
	return strings.Replace(stamp[:min(len(stamp), len("2006-01-02T15:04"))], "T", " ", 1)
}

func (p *printer) trials(trials []rarebit.Trial) {
	const listed = 10
	if len(trials) == 0 {
		return
	}
	rows := [][]string{{"validation AP", "outcome", "settings"}}
	for k, trial := range trials {
		if k < listed || trial.IsChosen {
			rows = append(rows, []string{trial.ValidAP.String(), trial.Outcome, trial.Name()})
		}
	}
	p.linef("%s", p.emphasis(fmt.Sprintf("Trials: %d, best first", len(trials))))
	p.table("rll", rows)
	p.linef("")
}

func (p *printer) training(r *rarebit.Details, m *rarebit.Description) {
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
	p.linef("")
	p.table("lrrl", [][]string{
		{"", "records", "attacks", ""},
		periodRow("training", r.Splits.Train),
		periodRow("validation", r.Splits.Valid),
		periodRow("test", r.Splits.Test),
	})
	p.linef("\n%s Trained in %.2g s.", report.Describe(m, &r.Course), r.Course.Seconds)
	if j := r.Judgement(); j.Evaluation != nil {
		p.verdict(j)
	}
}

func periodRow(name string, t schema.Tally) []string {
	span := ""
	if t.From != "" {
		span = minute(t.From) + " to " + minute(t.To)
	}
	return []string{name, count(t.Records), count(t.Attacks), span}
}

func (p *printer) verdict(j *report.Judgement) {
	p.section(j.Title, j.Sentences())
	p.families(j.Evaluation)
	p.section("Audit", j.Audit.Warnings)
}

// families lists the largest ones, whether training saw them or not.
func (p *printer) families(e *metric.Evaluation) {
	const listed = 10
	names := report.FamilyOrder(e)
	if len(names) == 0 {
		return
	}
	bySize := func(a, b string) int { return cmp.Compare(e.Families[b].Records, e.Families[a].Records) }
	largest := slices.SortedStableFunc(slices.Values(names), bySize)[:min(len(names), listed)]
	rows := [][]string{{"family", "records", "recall", "in top 100", ""}}
	for _, name := range names {
		f, remark := e.Families[name], ""
		if report.IsUnseen(f) {
			remark = "NOT SEEN IN TRAINING"
		}
		if slices.Contains(largest, name) {
			rows = append(rows, []string{name, count(f.Records), f.Recall.Percent(), f.InTop.Percent(), remark})
		}
	}
	if len(names) > listed {
		rows = append(rows, []string{fmt.Sprintf("(%d smaller ones)", len(names)-listed)})
	}
	p.linef("")
	p.table("lrrrl", rows)
}
