package pipeline

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/spill"
)

// OperatingPoint says how to choose the threshold. At most one field is set; none selects the best F1
// on the validation period.
type OperatingPoint struct {
	Budget         string // alerts, such as 100/day, 5/hour or 0.5%
	MaxFPR         *float64
	MinProbability *float64
	MinScore       *float64
}

var daysIn = map[string]float64{"week": 7, "day": 1, "d": 1, "hour": 1.0 / 24, "h": 1.0 / 24, "minute": 1.0 / 1440}

// budget returns alerts a day, or else a share of the records.
func (o OperatingPoint) budget() (amount float64, perDay bool, err error) {
	number, unit, perDay := strings.Cut(strings.ToLower(o.Budget), "/")
	amount, ok := ParseShare(number)
	if days := daysIn[strings.TrimSpace(unit)]; perDay {
		amount, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		amount, ok = amount/days, err == nil && days > 0 && !math.IsInf(amount, 0)
	}
	if !ok || !(amount > 0) || !perDay && number == "1" {
		return 0, false, Usagef("--budget %s: give alerts in a time, such as 100/day or 5/hour, or a share of the records, such as 0.5%%", o.Budget)
	}
	return amount, perDay, nil
}

func (o OperatingPoint) check() (err error) {
	given := 0
	for _, x := range []*float64{o.MaxFPR, o.MinProbability, o.MinScore} {
		if x != nil {
			given++
		}
	}
	if o.Budget != "" {
		_, _, err = o.budget()
		given++
	}
	switch {
	case given > 1:
		return Usagef("give only one of --budget, --max-fpr, --min-probability and --min-score")
	case o.MaxFPR != nil && !(*o.MaxFPR >= 0 && *o.MaxFPR <= 1):
		return Usagef("--max-fpr is %v; it must be from 0 to 1", *o.MaxFPR)
	case o.MinProbability != nil && !(*o.MinProbability > 0 && *o.MinProbability < 1):
		return Usagef("--min-probability is %v; it must lie between 0 and 1", *o.MinProbability)
	case o.MinScore != nil && !(math.Abs(*o.MinScore) <= math.MaxFloat32):
		return Usagef("--min-score is %v; it must be finite", *o.MinScore)
	}
	return err
}

// budgetAlerts is how many alerts the budget allows in the validation period.
func (j *Job) budgetAlerts() (float64, error) {
	amount, perDay, _ := j.Options.Operating.budget()
	if !perDay {
		return amount * float64(len(j.Valid)), nil
	}
	days := j.scored(j.Valid, nil).Days
	if !(days > 0) {
		return 0, errors.New("a budget for a length of time needs dates in the validation period; name them with --time, or give a share such as --budget 0.5%")
	}
	return amount * days, nil
}

// threshold returns the lowest score that alerts, and the rule that gave it.
func (j *Job) threshold(f *Fitted) (score float32, rule string) {
	o, ranking := j.Options.Operating, spill.Must(metric.Rank(j.Space, f.ValidScores, j.attacks(j.Valid)))
	defer ranking.Free()
	switch {
	case o.MinScore != nil:
		return float32(*o.MinScore), "the score given"
	case o.MinProbability != nil:
		return f.Calibration.Score(*o.MinProbability), fmt.Sprint("a probability of ", *o.MinProbability)
	case o.Budget != "" && len(j.Valid) > 0: // a budget needs no labels
		allowed, _ := j.budgetAlerts()
		return ranking.Deepest(func(p metric.Point) bool { return p.Alerts() <= allowed*(1+1e-9) }).Score, "a budget of " + o.Budget + " on validation"
	case !j.Splits.Valid.Decisive():
		if o.Budget != "" || o.MaxFPR != nil {
			j.notef("The validation period cannot set the budget or false-positive rate that you asked for, so the threshold is a probability of 0.5.")
		}
		return f.Calibration.Score(0.5), "a probability of 0.5, as validation cannot choose"
	case o.MaxFPR != nil:
		return ranking.AtFalsePositiveRate(*o.MaxFPR).Score, fmt.Sprint("a false-positive rate of at most ", *o.MaxFPR, " on validation")
	}
	return ranking.BestF1(), "the best F1 on validation"
}
