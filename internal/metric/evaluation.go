package metric

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/spill"
)

// Scored is a set of labelled records with their scores. All but the first two fields are optional.
type Scored struct {
	Scores []float32
	Attack []bool

	Threshold   *float32     // a record alerts if its score is at least this
	Calibration *Calibration // turns scores into probabilities
	Times       []int64      // in nanoseconds
	Days        float64      // of traffic that the records amount to; 0 if Times are not dates
	Families    []int32      // for each record a position in FamilyNames, or −1
	FamilyNames []string
	Seen        func(family string) bool // whether training saw it

	BaseRate float64 // the user's real share of attacks
	Seed     uint64
	Space    *spill.Space
}

// Evaluation is the verdict on a set of scores.
type Evaluation struct {
	Records  int    `json:"records"`
	Attacks  int    `json:"attacks"`
	BaseRate Figure `json:"base_rate"` // the AP of random scores
	Reason   string `json:"undefined,omitempty"`

	AP         Figure    `json:"ap"`
	APInterval [2]Figure `json:"ap_interval"`
	Resampled  string    `json:"interval_resamples"` // what the bootstrap draws
	ROCAUC     Figure    `json:"roc_auc"`

	Operation
	AlertsPerDay Figure    `json:"alerts_per_day"`
	Days         Figure    `json:"days"`
	AtBaseRate   *Restated `json:"at_base_rate,omitempty"`

	PrecisionAt map[string]Figure `json:"precision_at_k"`
	RecallAt    map[string]Figure `json:"recall_at_fpr"`
	Calibration *Reliability      `json:"calibration,omitempty"`
	Families    map[string]Family `json:"families"`
	Periods     []Period          `json:"periods,omitempty"`

	Ranking *Ranking `json:"-"`
	scored  *Scored
	blocks  Blocks
	samples []float64
}

// Operation is what the threshold gives.
type Operation struct {
	Alerts            Figure `json:"alerts"`
	Precision         Figure `json:"precision"`
	Recall            Figure `json:"recall"`
	FalsePositiveRate Figure `json:"false_positive_rate"`
}

// Restated is the precision that the same recall and false-positive rate give at another base rate.
type Restated struct {
	BaseRate  float64 `json:"base_rate"`
	Precision Figure  `json:"precision"`
}

// Family is the verdict on one kind of attack.
type Family struct {
	Records int    `json:"records"`
	Recall  Figure `json:"recall"`
	InTop   Figure `json:"in_top_100"` // the share of its records among the 100 highest scores
	Seen    *bool  `json:"seen"`       // whether training saw it; null without a model
}

// The depths and rates that every evaluation reports.
var (
	TopDepths          = []int{10, 100, 1000}
	FalsePositiveRates = []float64{0.0001, 0.001, 0.01}
)

func (r *Ranking) operation(threshold *float32) Operation {
	if threshold == nil {
		return Operation{Undefined, Undefined, Undefined, Undefined}
	}
	p := r.Deepest(func(p Point) bool { return p.Score >= *threshold })
	o := Operation{Figure(p.Alerts()), Figure(p.Precision()), ratio(p.True, float64(r.Attacks)), ratio(p.False, float64(r.Records-r.Attacks))}
	if !r.BothClasses() { // it would be 0 or 1 whatever the scores
		o.Precision = Undefined
	}
	return o
}

func (r *Ranking) whyUndefined() string {
	switch r.Attacks {
	case 0:
		return "there are no attacks"
	case r.Records:
		return "there are no normal records"
	}
	return ""
}

// Evaluate computes every figure that the scores allow.
func Evaluate(s *Scored) *Evaluation {
	e := &Evaluation{scored: s, Resampled: "records", AlertsPerDay: Undefined, Days: Undefined, PrecisionAt: map[string]Figure{}, RecallAt: map[string]Figure{}}
	var beside sync.WaitGroup
	defer beside.Wait()
	blockOf := spill.MustMake[uint8](s.Space, len(s.Scores))
	beside.Go(func() {
		if s.Times != nil {
			e.blocks, e.Resampled = timeBlocks(blockOf, s.Times), "blocks of time"
		} else {
			e.blocks = randomBlocks(blockOf, s.Seed)
		}
		e.Calibration = s.reliability()
	})
	r := Rank(s.Space, s.Scores, s.Attack)
	beside.Wait()
	beside.Go(func() {
		e.samples = r.ResampledAP(e.blocks, s.Seed)
		low, high := Interval(e.samples)
		e.APInterval = [2]Figure{Figure(low), Figure(high)}
	})

	e.Ranking, e.Records, e.Attacks, e.BaseRate, e.Reason = r, r.Records, r.Attacks, ratio(r.Attacks, r.Records), r.whyUndefined()
	e.AP, e.ROCAUC, e.Operation, e.Families = Figure(r.AP()), Figure(r.ROCAUC()), r.operation(s.Threshold), s.families(r)
	for _, k := range TopDepths {
		if _, _, attacks := r.Top(k); k <= r.Records && r.BothClasses() {
			e.PrecisionAt[strconv.Itoa(k)] = Figure(attacks / float64(k))
		}
	}
	for _, rate := range FalsePositiveRates {
		if rate*float64(r.Records-r.Attacks) >= 1 && r.BothClasses() { // fewer normal records cannot measure the rate
			e.RecallAt[strconv.FormatFloat(rate, 'f', -1, 64)] = ratio(r.AtFalsePositiveRate(rate).True, float64(r.Attacks))
		}
	}
	if b := Figure(s.BaseRate); b > 0 {
		e.AtBaseRate = &Restated{s.BaseRate, b * e.Recall / (b*e.Recall + (1-b)*e.FalsePositiveRate)}
	}
	if s.Days != 0 && r.Records > 0 {
		e.Days = Figure(s.Days)
		e.AlertsPerDay, e.Periods = e.Alerts/e.Days, s.periods(r)
	}
	return e
}

func (s *Scored) families(r *Ranking) map[string]Family {
	edge, edgeShare, _ := r.Top(100)
	sums := make([]struct{ records, alerts, top float64 }, len(s.FamilyNames))
	for i, family := range s.Families {
		if family < 0 {
			continue
		}
		sum, score := &sums[family], s.Scores[i]
		sum.records, sum.alerts = sum.records+1, sum.alerts+float64(kernel.Bit(s.Threshold != nil && score >= *s.Threshold))
		sum.top += float64(kernel.Bit(score > edge)) + edgeShare*float64(kernel.Bit(score == edge))
	}
	families := map[string]Family{}
	for k, sum := range sums {
		f := Family{Records: int(sum.records), Recall: ratio(sum.alerts, sum.records), InTop: ratio(sum.top, sum.records)}
		if s.Threshold == nil {
			f.Recall = Undefined
		}
		if s.Seen != nil {
			f.Seen = new(s.Seen(s.FamilyNames[k]))
		}
		if f.Records > 0 {
			families[s.FamilyNames[k]] = f
		}
	}
	return families
}

// Reliability compares probabilities with how often their records were attacks.
type Reliability struct {
	Brier Figure `json:"brier"` // the mean of (probability − label)²
	Error Figure `json:"error"` // the mean distance, over bins weighted by their records, of predicted from observed
	Bins  []Bin  `json:"bins"`
}

// Bin is the records whose probabilities lie in one range.
type Bin struct {
	Records   int    `json:"records"`
	Predicted Figure `json:"predicted"`
	Observed  Figure `json:"observed"`
}

// probabilityEdges are finest near 0, where most records of a rare-attack log lie.
var probabilityEdges = [...]float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99}

func (s *Scored) reliability() *Reliability {
	if s.Calibration == nil || len(s.Scores) == 0 {
		return nil
	}
	var bins [len(probabilityEdges) + 1]Bin
	var r Reliability
	for i, score := range s.Scores {
		p, y, k := s.Calibration.Probability(score), float64(kernel.Bit(s.Attack[i])), 0
		for _, edge := range probabilityEdges {
			k += kernel.Bit(p >= edge)
		}
		bins[k] = Bin{bins[k].Records + 1, bins[k].Predicted + Figure(p), bins[k].Observed + Figure(y)}
		r.Brier += Figure((p - y) * (p - y))
	}
	n := Figure(len(s.Scores))
	r.Brier /= n
	for _, b := range slices.DeleteFunc(bins[:], func(b Bin) bool { return b.Records == 0 }) {
		r.Error += Figure(math.Abs(float64(b.Predicted-b.Observed))) / n
		r.Bins = append(r.Bins, Bin{b.Records, b.Predicted / Figure(b.Records), b.Observed / Figure(b.Records)})
	}
	return &r
}

// Comparison is a second set of scores for the same records.
type Comparison struct {
	Name       string    `json:"name"`
	AP         Figure    `json:"ap"`
	ROCAUC     Figure    `json:"roc_auc"`
	Difference Figure    `json:"difference"` // the first AP minus this one
	Interval   [2]Figure `json:"difference_interval"`

	Ranking *Ranking `json:"-"`
}

// Compare judges other scores for the records that e evaluated, on the same resamples.
func (e *Evaluation) Compare(name string, other []float32) *Comparison {
	r := Rank(e.scored.Space, other, e.scored.Attack)
	differences := r.ResampledAP(e.blocks, e.scored.Seed)
	for i := range differences {
		differences[i] = e.samples[i] - differences[i]
	}
	low, high := Interval(differences)
	return &Comparison{name, Figure(r.AP()), Figure(r.ROCAUC()), e.AP - Figure(r.AP()), [2]Figure{Figure(low), Figure(high)}, r}
}

// Verdict says in words what the interval shows of the first scores against these.
func (c *Comparison) Verdict() string {
	switch {
	case c.Interval[0] > 0:
		return "better"
	case c.Interval[1] < 0:
		return "worse"
	}
	return "not clearly different"
}
