package metric

import (
	"encoding/json"
	"math"
	"strconv"
)

// Figure is a number that may be undefined. It is then NaN, and null in JSON.
type Figure float64

// Undefined is the figure that cannot be computed.
var Undefined = Figure(math.NaN())

// Defined reports whether f is a finite number.
func (f Figure) Defined() bool { return math.Abs(float64(f)) <= math.MaxFloat64 }

// MarshalJSON implements json.Marshaler.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Defined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Figure) UnmarshalJSON(text []byte) error {
	*f = Undefined
	return json.Unmarshal(text, (*float64)(f))
}

// String gives three decimals, or three digits of a smaller number.
func (f Figure) String() string {
	switch {
	case !f.Defined():
		return "undefined"
	case f != 0 && math.Abs(float64(f)) < 0.001:
		return strconv.FormatFloat(float64(f), 'g', 2, 64)
	}
	return strconv.FormatFloat(float64(f), 'f', 3, 64)
}

// Percent writes a share with one decimal, or with two digits if it is smaller than that.
// Only all is 100%.
func (f Figure) Percent() string {
	percent := float64(100 * f)
	switch {
	case !f.Defined():
		return "undefined"
	case percent == 0 || percent == 100:
		return strconv.Itoa(int(percent)) + "%"
	case percent < 0.0001:
		return "<0.0001%"
	case percent < 1:
		return strconv.FormatFloat(percent, 'g', 2, 64) + "%"
	default:
		return strconv.FormatFloat(min(percent, 99.9), 'f', 1, 64) + "%"
	}
}

func ratio[T int | float64](a, b T) Figure { return Figure(float64(a) / float64(b)) }
