package metric

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Requirement is a bound on a figure, such as ap>=0.6.
type Requirement struct {
	figure, relation string
	bound            Figure
}

func figuresOf(e *Evaluation, c *Comparison) map[string]Figure {
	if c == nil {
		c = &Comparison{Difference: Undefined, Interval: [2]Figure{Undefined, Undefined}}
	}
	return map[string]Figure{
		"ap": e.AP, "ap_low": e.APInterval[0], "roc_auc": e.ROCAUC, "precision": e.Precision, "recall": e.Recall,
		"false_positive_rate": e.FalsePositiveRate, "fpr": e.FalsePositiveRate, "alerts": e.Alerts, "alerts_per_day": e.AlertsPerDay,
		"records": Figure(e.Records), "attacks": Figure(e.Attacks), "difference": c.Difference, "difference_low": c.Interval[0],
	}
}

var requirementForm = regexp.MustCompile(`^\s*(\w+)\s*([<>]=?)\s*([-+.\deE]+)\s*(%?)\s*$`)

// ParseRequirement reads FIGURE>=BOUND, or the same with >, <= or <.
func ParseRequirement(text string) (Requirement, error) {
	known := figuresOf(new(Evaluation), nil)
	if match := requirementForm.FindStringSubmatch(strings.ToLower(text)); match != nil {
		bound, err := strconv.ParseFloat(match[3], 64)
		if match[4] != "" {
			bound /= 100
		}
		if _, isKnown := known[match[1]]; isKnown && err == nil {
			return Requirement{match[1], match[2], Figure(bound)}, nil
		}
	}
	return Requirement{}, fmt.Errorf("write FIGURE>=NUMBER or FIGURE<=NUMBER, in quotes, with one of %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

// Check returns an error unless the requirement holds. An undefined figure meets none.
func (r Requirement) Check(e *Evaluation, c *Comparison) error {
	x := figuresOf(e, c)[r.figure]
	if map[string]bool{">=": x >= r.bound, ">": x > r.bound, "<=": x <= r.bound, "<": x < r.bound}[r.relation] {
		return nil
	}
	value := "undefined"
	if x.Defined() {
		value = strconv.FormatFloat(float64(x), 'g', 6, 64)
	}
	return fmt.Errorf("the requirement %s%s%g is not met: %[1]s is %[4]s", r.figure, r.relation, float64(r.bound), value)
}
