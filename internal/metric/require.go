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

// figuresOf gives the figures that a requirement may name. c may be nil.
func figuresOf(e *Evaluation, c *Comparison) map[string]Figure {
	figures := map[string]Figure{
		"ap":                  e.AP,
		"ap_low":              e.APInterval[0],
		"roc_auc":             e.ROCAUC,
		"precision":           e.Precision,
		"recall":              e.Recall,
		"false_positive_rate": e.FalsePositiveRate,
		"fpr":                 e.FalsePositiveRate,
		"alerts":              e.Alerts,
		"alerts_per_day":      e.AlertsPerDay,
		"records":             Figure(e.Records),
		"attacks":             Figure(e.Attacks),
		"difference":          Undefined,
		"difference_low":      Undefined,
	}
	if c != nil {
		figures["difference"] = c.Difference
		figures["difference_low"] = c.Interval[0]
	}
	return figures
}

func figureNames() []string {
	return slices.Sorted(maps.Keys(figuresOf(new(Evaluation), nil)))
}

var requirementForm = regexp.MustCompile(`^\s*(\w+)\s*([<>]=?)\s*([-+.\deE]+)\s*(%?)\s*$`)

// ParseRequirement reads FIGURE>=BOUND, or the same with >, <= or <. The bound may be a percentage.
func ParseRequirement(text string) (Requirement, error) {
	match := requirementForm.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return Requirement{}, malformedRequirement()
	}
	figure := match[1]
	relation := match[2]
	number := match[3]
	isPercentage := match[4] != ""

	bound, err := strconv.ParseFloat(number, 64)
	if err != nil || !slices.Contains(figureNames(), figure) {
		return Requirement{}, malformedRequirement()
	}
	if isPercentage {
		bound /= 100
	}
	return Requirement{figure: figure, relation: relation, bound: Figure(bound)}, nil
}

func malformedRequirement() error {
	names := strings.Join(figureNames(), ", ")
	return fmt.Errorf("write FIGURE>=NUMBER or FIGURE<=NUMBER, in quotes, with one of %s", names)
}

// Check returns an error unless the requirement holds. An undefined figure meets none. c may be nil.
func (r Requirement) Check(e *Evaluation, c *Comparison) error {
	x := figuresOf(e, c)[r.figure]
	if r.isMetBy(x) {
		return nil
	}
	value := "undefined"
	if x.Defined() {
		value = strconv.FormatFloat(float64(x), 'g', 6, 64)
	}
	requirement := fmt.Sprintf("%s%s%g", r.figure, r.relation, float64(r.bound))
	return fmt.Errorf("the requirement %s is not met: %s is %s", requirement, r.figure, value)
}

func (r Requirement) isMetBy(x Figure) bool {
	switch r.relation {
	case ">=":
		return x >= r.bound
	case ">":
		return x > r.bound
	case "<=":
		return x <= r.bound
	case "<":
		return x < r.bound
	}
	return false
}
