package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"strconv"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/safefile"
	"example.com/rarebit/internal/safetext"
)

// Page is the content of a report. All but Judgement and Command is optional.
type Page struct {
	*Judgement
	Command  string
	Note     string
	Notes    []string
	Repairs  map[string]int
	Model    *model.Model
	Training *pipeline.Report
	Runs     []Run // best first
}

//go:embed page.html
var pageTemplate string

// view adds to a page what its template cannot compute.
type view struct {
	*Page
	Summary                         []string
	Learning, Curves                []*Chart
	PeriodChart, CalibrationChart   *Chart
	FamilyNames, Depths, FalseRates []string
}

// Write saves the page as one HTML file that needs no network and runs no script.
func (p *Page) Write(path string) error {
	v := view{Page: p}
	if p.Training != nil {
		v.Summary = []string{Describe(p.Model, &p.Training.Training)}
		v.Learning = append(learningCharts(&p.Training.Training), overlays(p.Runs)...)
	}
	if p.Evaluation != nil {
		v.Summary, v.FamilyNames = append(v.Summary, p.Sentences()...), FamilyOrder(p.Evaluation)
		if v.Curves = append(p.rankingCharts(), p.distribution()); p.Periods != nil {
			v.PeriodChart = p.periodChart()
		}
		if p.Calibration != nil {
			v.CalibrationChart = p.calibrationChart()
		}
		for _, k := range metric.TopDepths {
			v.Depths = append(v.Depths, strconv.Itoa(k))
		}
		for _, rate := range metric.FalsePositiveRates {
			v.FalseRates = append(v.FalseRates, strconv.FormatFloat(rate, 'f', -1, 64))
		}
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"count": Count[int], "whole": Count[metric.Figure], "text": safetext.Printable,
		"percent": func(share float64) string { return metric.Figure(share).Percent() },
		"unseen":  func(f metric.Family) bool { return f.Seen != nil && !*f.Seen },
		"lookup": func(figures map[string]metric.Figure, key string) string {
			if figure, found := figures[key]; found {
				return figure.Percent()
			}
			return "undefined"
		},
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := t.Execute(&out, v); err != nil {
		return err
	}
	return safefile.Write(path, out.Bytes())
}
