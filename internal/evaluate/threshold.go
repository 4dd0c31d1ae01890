package evaluate

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/schema"
)

// OperatingPoint says how to choose the threshold. At most one field is set; none selects the best F1
// on the validation period.
type OperatingPoint struct {
	Allowance      *Allowance
	MaxFPR         *float64
	MinProbability *float64
	MinScore       *float64
}

// Allowance is a budget of alerts.
type Allowance struct {
	Text   string  // as the user wrote it
	Amount float64 // alerts a day, or else a share of the records
	PerDay bool
}

var daysIn = map[string]float64{"week": 7, "day": 1, "d": 1, "hour": 1.0 / 24, "h": 1.0 / 24, "minute": 1.0 / 1440}

// ParseAllowance reads 100/day, 5/hour or 0.5%. It returns nil for the empty text.
func ParseAllowance(text string) (*Allowance, error) {
	if text == "" {
		return nil, nil
	}
	number, unit, perDay := strings.Cut(strings.ToLower(text), "/")
	amount, ok := metric.ParseShare(number)
	if perDay {
		alerts, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		amount = alerts / daysIn[strings.TrimSpace(unit)]
		ok = err == nil && !math.IsInf(amount, 0)
	}
	isBareOne := !perDay && amount == 1 && !strings.Contains(number, "%") // it would alert on every record
	if !ok || !(amount > 0) || isBareOne {
		return nil, fault.Optionf("{Budget} %s: give alerts in a time, such as 100/day or 5/hour, "+
			"or a share of the records, such as 0.5%%", text)
	}
	return &Allowance{Text: text, Amount: amount, PerDay: perDay}, nil
}

// Alerts returns how many alerts the budget allows in a period.
func (a *Allowance) Alerts(p *Period) (float64, error) {
	if !a.PerDay {
		return a.Amount * float64(len(p.Rows)), nil
	}
	if !(p.scored.Days > 0) {
		return 0, fault.Of(fault.ErrClock, "a budget for a length of time needs dates in the validation period; "+
			"name them with {Time}, or give a share such as {Budget} 0.5%%")
	}
	return a.Amount * p.scored.Days, nil
}

// Check finds the mistakes that need no data.
func (o OperatingPoint) Check() error {
	given := 0
	for _, isGiven := range []bool{o.Allowance != nil, o.MaxFPR != nil, o.MinProbability != nil, o.MinScore != nil} {
		if isGiven {
			given++
		}
	}
	switch {
	case given > 1:
		return fault.Optionf("give only one of {Budget}, {MaxFPR}, {MinProbability} and {MinScore}")
	case o.MaxFPR != nil && !(*o.MaxFPR >= 0 && *o.MaxFPR <= 1):
		return fault.Optionf("{MaxFPR} is %v; it must be from 0 to 1", *o.MaxFPR)
	case o.MinProbability != nil && !(*o.MinProbability > 0 && *o.MinProbability < 1):
		return fault.Optionf("{MinProbability} is %v; it must lie between 0 and 1", *o.MinProbability)
	case o.MinScore != nil && !(math.Abs(*o.MinScore) <= math.MaxFloat32):
		return fault.Optionf("{MinScore} is %v; it must be finite", *o.MinScore)
	}
	return nil
}

// Threshold is the lowest score that alerts.
type Threshold struct {
	Score float32
	Rule  string // that gave it
	Unmet bool   // validation could not set the budget or false-positive rate that was asked for
}

const givenRule = "the score given"

// Choose sets the threshold on the validation period, which may be empty. It leaves the period ranked.
func (o OperatingPoint) Choose(valid *Period, c metric.Calibration) (Threshold, error) {
	s := &valid.scored
	ranking, err := metric.Rank(s.Space, s.Scores, s.Attack)
	if err != nil {
		return Threshold{}, err
	}
	s.Ranking = ranking
	switch {
	case o.MinScore != nil:
		return Threshold{Score: float32(*o.MinScore), Rule: givenRule}, nil
	case o.MinProbability != nil:
		return Threshold{Score: c.Score(*o.MinProbability), Rule: fmt.Sprint("a probability of ", *o.MinProbability)}, nil
	case o.Allowance != nil && len(valid.Rows) > 0: // a budget needs no labels
		allowed, err := o.Allowance.Alerts(valid)
		point := ranking.Deepest(func(p metric.Point) bool { return p.Alerts() <= allowed*(1+1e-9) })
		return Threshold{Score: point.Score, Rule: "a budget of " + o.Allowance.Text + " on validation"}, err
	case !(schema.Tally{Records: ranking.Records, Attacks: ranking.Attacks}).Decisive():
		unmet := o.Allowance != nil || o.MaxFPR != nil
		return Threshold{Score: c.Score(0.5), Rule: "a probability of 0.5, as validation cannot choose", Unmet: unmet}, nil
	case o.MaxFPR != nil:
		rule := fmt.Sprint("a false-positive rate of at most ", *o.MaxFPR, " on validation")
		return Threshold{Score: ranking.AtFalsePositiveRate(*o.MaxFPR).Score, Rule: rule}, nil
	}
	return Threshold{Score: ranking.BestF1(), Rule: "the best F1 on validation"}, nil
}
