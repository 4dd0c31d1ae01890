package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/score"
	"github.com/spf13/cobra"
)

func (a *app) inspect() *cobra.Command {
	var in pipeline.Input
	var modelPath string
	c := &cobra.Command{
		Use: "inspect FILE...", Args: needs(1, many, "one or more files or folders, - for standard input, or a model"),
		Short: "Show how logs are read, how they have drifted from a model, or what a model is",
		Example: `  rarebit inspect flows.csv
  rarebit inspect --model flows.rarebit today.csv
  rarebit inspect flows.rarebit`,
		RunE: a.run(func(ctx context.Context, paths []string) error {
			if modelPath != "" {
				return a.inspectDrift(ctx, modelPath, paths, &in)
			}
			if info, err := os.Stat(paths[0]); err == nil && info.Mode().IsRegular() && len(paths) == 1 {
				if m, err := model.Load(paths[0]); err == nil {
					return a.print(m.Summary(), func(p *printer) { p.model(m) })
				} else if !errors.Is(err, model.ErrNotModel) {
					return err
				}
			}
			in.Space = a.space()
			s, err := pipeline.Inspect(ctx, paths, &in)
			if err != nil {
				return err
			}
			return a.print(s, func(p *printer) { p.inspection(s) })
		}),
	}
	c.Flags().StringVar(&modelPath, "model", "", "rank the columns by how far they have moved from this `model`'s training data")
	a.inputFlags(c, &in)
	featureFlags(c.Flags(), &in)
	return c
}

func percent(share float64) string {
	if share == 0 {
		return ""
	}
	return metric.Figure(share).Percent()
}

func (p *printer) inspection(s *pipeline.Inspection) {
	const listed = 20
	var files []string
	for _, f := range s.Files {
		files = append(files, fmt.Sprintf("%s (%s)", f.Name, f.Format))
	}
	p.linef("%s records in %s\n", count(s.Records), brief(files, 3))
	rows := [][]string{{"column", "type", "role", "missing", "values"}}
	for _, c := range s.Columns {
		var values []string
		for _, v := range c.Commonest[:min(len(c.Commonest), 3)] {
			values = append(values, fmt.Sprintf("%.24s %s", v.Value, percent(v.Share)))
		}
		if c.Min.Defined() {
			values = []string{fmt.Sprintf("%.7g to %.7g", float64(c.Min), float64(c.Max))}
		}
		if c.Strays > 0 {
			values = append(values, count(c.Strays)+" cells of text, read as missing")
		}
		rows = append(rows, []string{c.Name, string(c.Type), c.Role, percent(c.MissingShare), cmp.Or(c.Reason, strings.Join(values, ", "))})
	}
	if p.table("lllrl", rows); s.Indexed > 0 {
		p.linef("  and sparse features with indices up to %s", count(s.Indexed))
	}
	if rows = [][]string{{"label", "means", "records"}}; len(s.Label) > 0 {
		for _, v := range s.Label[:min(len(s.Label), 2*listed)] {
			rows = append(rows, []string{cmp.Or(v.Value, "(empty)"), v.Meaning, count(v.Records)})
		}
		if more := len(s.Label) - 2*listed; more > 0 {
			rows = append(rows, []string{fmt.Sprintf("(%d more)", more)})
		}
		p.linef("")
		p.table("llr", rows)
	}
	if rows = [][]string{{"from (UTC)", "records", "attacks"}}; s.From != "" {
		p.linef("\nFrom %s to %s\n", minute(s.From), minute(s.To))
		for _, period := range s.Periods {
			rows = append(rows, []string{period.Start.Format("2006-01-02 15:04:05"), count(period.Records), count(period.Attacks)})
		}
		p.table("lrr", rows)
	}
	p.section("Repaired or left out", append(listCounts(s.Repairs, "%s %s"), s.Notes...))
	p.section("Training would stop here", s.Problems)
}

func (p *printer) section(title string, lines []string) {
	if len(lines) > 0 {
		p.linef("\n%s", p.emphasis(title))
	}
	for _, line := range lines {
		p.linef("  %s", line)
	}
}

func (a *app) inspectDrift(ctx context.Context, modelPath string, paths []string, in *pipeline.Input) error {
	m, err := model.Load(modelPath)
	if err != nil {
		return err
	}
	d, err := score.MeasureDrift(ctx, m, paths, &in.Options)
	if err != nil {
		return err
	}
	if a.warnOfInput(d.Repairs, nil); d.BadLines > 0 {
		a.warn(count(d.BadLines) + " lines could not be scored; `rarebit score` says which.")
	}
	return a.print(d, func(p *printer) {
		const listed, little, much = 10, 0.1, 0.25
		p.linef("%s records; %s alert, where validation promised %s.\n", count(d.Records), d.AlertRate.Percent(), d.PromisedRate.Percent())
		rows := [][]string{{"column", "PSI", "moved", "missing", "in training", "unseen", ""}}
		for k, s := range d.Columns {
			moved := map[bool]string{true: "much", false: "somewhat"}[s.PSI >= much]
			if s.PSI < little {
				moved = "little"
			}
			if k < listed || s.PSI >= little || s.Unseen > 0 || s.Missing > 0 && s.MissingBefore == 0 {
				rows = append(rows, []string{s.Column, strconv.FormatFloat(s.PSI, 'f', 2, 64), moved, percent(s.Missing), percent(s.MissingBefore), percent(s.Unseen), fmt.Sprintf("%.60s", brief(s.UnseenValues, 3))})
			}
		}
		if p.table("lrlrrrl", rows); len(rows) <= len(d.Columns) {
			p.linef("  The other %d columns have moved less.", len(d.Columns)-len(rows)+1)
		}
	})
}

func (p *printer) model(m *model.Model) {
	if m.Note != "" {
		p.linef("%s\n", m.Note)
	}
	p.linef("%s", report.Describe(m, nil))
	rows := [][]string{
		{"trained on", fmt.Sprintf("%s records, %s of them attacks by %q", count(m.Training.Records), count(m.Training.Attacks), m.Schema.Label)},
		{"families", brief(m.Training.Families, 12)},
		{"features", brief(m.Encoder.Names(), 100)},
		{"threshold", fmt.Sprintf("%g, set by %s", m.Threshold, m.Promise.Rule)},
		{"settings", pipeline.Settings(m.Settings).String()},
	}
	for _, condition := range m.Schema.Where {
		rows = append(rows, []string{"only records with", condition.String()})
	}
	if p.table("ll", rows); m.Test != nil {
		p.verdict(&report.Judgement{Title: "Test period", Evaluation: m.Test, Threshold: &m.Threshold, Audit: new(pipeline.Audit)})
	}
}
