package report

import (
	"fmt"
	"math"
	"time"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/pipeline"
	"gonum.org/v1/plot"
)

func curve(name string, colour int, history []pipeline.Epoch, figure func(pipeline.Epoch) metric.Figure) Series {
	const mostPoints = 500
	s := Series{Name: name, Colour: colour}
	for k := 0; k < len(history); k += len(history)/mostPoints + 1 {
		if y := figure(history[k]); y.Defined() {
			s.add(float64(history[k].Epoch), float64(y))
		}
	}
	return s
}

func trainLoss(e pipeline.Epoch) metric.Figure { return e.TrainLoss }
func validLoss(e pipeline.Epoch) metric.Figure { return e.ValidLoss }
func validAP(e pipeline.Epoch) metric.Figure   { return e.ValidAP }

var epochAxis = Axis{Label: "epoch"}

func learningCharts(t *pipeline.Training) []*Chart {
	if t.Path == nil {
		caption, marks := fmt.Sprintf("The dashed line is the chosen epoch, %d.", t.BestEpoch), []float64{float64(t.BestEpoch)}
		return []*Chart{
			{"Loss", "Cross-entropy, without any penalty. " + caption, epochAxis, Axis{Label: "loss", Log: true},
				[]Series{curve("training", 0, t.History, trainLoss), curve("validation", 1, t.History, validLoss)}, marks},
			{"Validation AP", caption, epochAxis, Axis{Label: "average precision"}, []Series{curve("", 1, t.History, validAP)}, marks},
		}
	}
	gap, path := func(e pipeline.Epoch) metric.Figure { return metric.Figure(*e.Gap) }, Series{Dots: true, Colour: 1}
	for _, step := range t.Path {
		path.add(step.Lambda, float64(step.ValidAP))
	}
	return []*Chart{
		{"Objective and duality gap", "At the chosen lambda, from a warm start. The gap bounds the distance from the optimum.", epochAxis, Axis{Label: "value", Log: true},
			[]Series{curve("objective", 0, t.History, trainLoss), curve("duality gap", 1, t.History, gap)}, nil},
		{"Validation AP by lambda", fmt.Sprintf("The dashed line is the chosen lambda, %g.", t.Lambda), Axis{Label: "lambda", Log: true}, Axis{Label: "average precision"},
			[]Series{path}, []float64{t.Lambda}},
	}
}

// Run is one of several training runs to overlay.
type Run struct {
	Name    string
	ValidAP metric.Figure
	Outcome string
	History []pipeline.Epoch
}

func overlays(runs []Run) []*Chart {
	charts := []*Chart{
		{Title: "Training loss of the trials", X: epochAxis, Y: Axis{Label: "loss", Log: true}},
		{Title: "Validation loss of the trials", X: epochAxis, Y: Axis{Label: "loss", Log: true}},
		{Title: "Validation AP of the trials", X: epochAxis, Y: Axis{Label: "average precision"}},
	}
	for _, run := range runs {
		if k := len(charts[0].Series); k < len(palette) && len(run.History) > 0 && run.History[0].Gap == nil {
			for c, figure := range []func(pipeline.Epoch) metric.Figure{trainLoss, validLoss, validAP} {
				charts[c].Series = append(charts[c].Series, curve(run.Name, k, run.History, figure))
			}
		}
	}
	return charts
}

// thinned returns the points of a ranking at which the recall or the number of alerts has moved visibly.
func thinned(r *metric.Ranking) []metric.Point {
	var points []metric.Point
	var last metric.Point
	for p := range r.Points() {
		if p.True-last.True >= float64(r.Attacks)/300 || p.Alerts() >= 1.05*last.Alerts() || int(p.Alerts()) == r.Records {
			points, last = append(points, p), p
		}
	}
	return points
}

func (j *Judgement) rankingCharts() []*Chart {
	if !j.AP.Defined() {
		return nil
	}
	precision := &Chart{Title: "Precision against recall", X: Axis{Label: "recall", Share: true}, Y: Axis{Label: "precision", Share: true}}
	workload, perAlert := &Chart{Title: "Recall against alerts", X: Axis{Label: "alerts", Log: true}, Y: Axis{Label: "recall", Share: true}}, 1.0
	if j.Days.Defined() {
		workload.Title, workload.X.Label, perAlert = "Recall against alerts a day", "alerts a day", 1/float64(j.Days)
	}
	trace := func(name string, colour int, dots bool, points ...metric.Point) {
		a, b := Series{Name: name, Colour: colour, Dots: dots}, Series{Name: name, Colour: colour, Dots: dots}
		for _, p := range points {
			a.add(p.True/float64(j.Attacks), p.Precision())
			b.add(p.Alerts()*perAlert, p.True/float64(j.Attacks))
		}
		precision.Series, workload.Series = append(precision.Series, a), append(workload.Series, b)
	}
	if j.Rival != nil {
		trace(j.Rival.Name, 1, false, thinned(j.Rival.Ranking)...)
	}
	if trace("these scores", 0, false, thinned(j.Ranking)...); j.Alerts > 0 {
		found := float64(j.Recall) * float64(j.Attacks)
		trace("the threshold", 6, true, metric.Point{True: found, False: float64(j.Alerts) - found})
	}
	chance := Series{Name: "random scores", Guide: true}
	chance.add(0, float64(j.BaseRate))
	chance.add(1, float64(j.BaseRate))
	precision.Series = append(precision.Series, chance)
	return []*Chart{precision, workload}
}

func (j *Judgement) distribution() *Chart {
	const bins = 40
	_, high, _ := j.Ranking.At(j.Records / 1000)
	_, low, _ := j.Ranking.At(j.Records - 1 - j.Records/1000)
	width := max(float64(high)-float64(low), 1e-6) / bins
	var counts [2][bins]float64
	for rank := range j.Records {
		_, score, attack := j.Ranking.At(rank)
		if bin := int(min(max((float64(score)-float64(low))/width, 0), bins-1)); attack {
			counts[1][bin] += 1 / float64(j.Attacks)
		} else {
			counts[0][bin] += 1 / float64(j.Records-j.Attacks)
		}
	}
	c := &Chart{Title: "Scores", Caption: "Each class sums to 1.", X: Axis{Label: "score"}, Y: Axis{Label: "share of the class"}}
	for class, name := range []string{"normal records", "attacks"} {
		s := Series{Name: name, Colour: class}
		for bin, share := range counts[class] {
			s.add(float64(low)+float64(bin)*width, share)
			s.add(float64(low)+float64(bin+1)*width, share)
		}
		c.Series = append(c.Series, s)
	}
	if j.Threshold != nil && math.Abs(float64(*j.Threshold-low)) < 3*bins*width {
		c.Caption, c.Marks = c.Caption+" The dashed line is the threshold.", []float64{float64(*j.Threshold)}
	}
	return c
}

func (j *Judgement) periodChart() *Chart {
	series := []Series{{Name: "average precision", Dots: true}, {Name: "recall", Dots: true, Colour: 1}, {Name: "precision", Dots: true, Colour: 2}}
	var ticks plot.ConstantTicks
	for k, p := range j.Periods {
		for s, figure := range []metric.Figure{p.AP, p.Recall, p.Precision} {
			series[s].add(float64(k), float64(figure))
		}
		if ticks = append(ticks, plot.Tick{Value: float64(k)}); k%(len(j.Periods)/5+1) == 0 {
			layout := "Jan 2"
			if len(j.Periods) > 1 && j.Periods[1].Start.Sub(j.Periods[0].Start) < 24*time.Hour {
				layout = "15:04"
			}
			ticks[k].Label = p.Start.Format(layout)
		}
	}
	return &Chart{Title: "Over time", Caption: "A line that sinks shows decay.", X: Axis{Label: "start of the period (UTC)", Ticks: ticks}, Y: Axis{Share: true}, Series: series}
}

func (j *Judgement) calibrationChart() *Chart {
	observed, ideal := Series{Name: "observed", Dots: true}, Series{Name: "perfect calibration", Guide: true}
	for _, bin := range j.Calibration.Bins {
		if bin.Observed > 0 {
			observed.add(max(float64(bin.Predicted), 1e-6), float64(bin.Observed))
			ideal.add(max(float64(bin.Predicted), 1e-6), max(float64(bin.Predicted), 1e-6))
		}
	}
	return &Chart{
		Title: "Probability against outcome", Caption: "Bins without an attack are left out.",
		X: Axis{Label: "mean probability in the bin", Log: true}, Y: Axis{Label: "share of attacks", Log: true}, Series: []Series{ideal, observed},
	}
}
