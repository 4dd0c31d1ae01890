package metric

import (
	"strconv"
	"strings"
)

// ParseShare reads 15% or 0.15.
func ParseShare(text string) (share float64, ok bool) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		share /= 100
	}
	return share, err == nil && share >= 0 && share <= 1
}
