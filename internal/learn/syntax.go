package learn

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/mlp"
)

// syntax is how a setting's values are written.
type syntax[T any] struct {
	parse  func(text string) (value T, ok bool)
	format func(T) string
	wanted string
}

// orWord returns a syntax that also takes a word, for one more value.
func orWord[T comparable](s syntax[T], word string, value T) syntax[T] {
	return syntax[T]{
		parse: func(text string) (T, bool) {
			if text == word {
				return value, true
			}
			return s.parse(text)
		},
		format: func(v T) string {
			if v == value {
				return word
			}
			return s.format(v)
		},
		wanted: s.wanted + ", or " + word,
	}
}

func choice[T ~string](choices ...T) syntax[T] {
	var words []string
	for _, c := range choices {
		words = append(words, string(c))
	}
	last := len(words) - 1
	return syntax[T]{
		parse:  func(text string) (T, bool) { return T(text), slices.Contains(words, text) },
		format: func(v T) string { return string(v) },
		wanted: strings.Join(words[:last], ", ") + " or " + words[last],
	}
}

func number(low, below float64, wanted string) syntax[float64] {
	return syntax[float64]{
		parse: func(text string) (float64, bool) {
			x, err := strconv.ParseFloat(text, 64)
			return x, err == nil && x >= low && x < below
		},
		format: func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) },
		wanted: wanted,
	}
}

func count(least, most int) syntax[int] {
	return syntax[int]{
		parse: func(text string) (int, bool) {
			n, err := strconv.Atoi(text)
			return n, err == nil && n >= least && n <= most
		},
		format: strconv.Itoa,
		wanted: fmt.Sprintf("a whole number from %d to %d", least, most),
	}
}

var yesOrNo = syntax[bool]{
	parse: func(text string) (bool, bool) { return text == "yes", text == "yes" || text == "no" },
	format: func(yes bool) string {
		if yes {
			return "yes"
		}
		return "no"
	},
	wanted: "yes or no",
}

var widths = syntax[[]int]{parse: parseWidths, format: formatWidths, wanted: "widths of 1 or more, such as 64,64, or none"}

func parseWidths(text string) (widths []int, ok bool) {
	if text == "none" {
		return nil, true
	}
	for _, part := range strings.Split(strings.NewReplacer("x", ",", "-", ",").Replace(text), ",") {
		width, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil || width < 1 {
			return nil, false
		}
		widths = append(widths, width)
	}
	return widths, true
}

func formatWidths(widths []int) string {
	if len(widths) == 0 {
		return "none"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(widths), "[]"), " ", ",")
}

const scheduleForms = "constant, linear[:UNTIL[:FLOOR]], step[:EVERY[:BY]], plateau[:PATIENCE[:BY]], cosine or one-cycle[:WARMUP]"

var schedule = syntax[Schedule]{
	parse:  parseSchedule,
	format: func(s Schedule) string { return s.Name },
	wanted: scheduleForms + ", with shares between 0 and 1",
}

// arguments are the numbers after a schedule's name.
type arguments struct {
	rest []string
	ok   bool
}

// next returns the next number, or 0 for the default if there is none.
func (a *arguments) next(low, below float64) float64 {
	if len(a.rest) == 0 {
		return 0
	}
	x, ok := number(low, below, "").parse(a.rest[0])
	a.rest = a.rest[1:]
	a.ok = a.ok && ok
	return x
}

// epochs is next for a whole number.
func (a *arguments) epochs() int {
	x := a.next(1, 1e9)
	a.ok = a.ok && x == math.Trunc(x)
	return int(x)
}

func parseSchedule(text string) (Schedule, bool) {
	const tiny = 1e-9
	parts := strings.Split(text, ":")
	a := arguments{rest: parts[1:], ok: true}
	s := Schedule{Name: text}
	switch parts[0] {
	case "constant":
		s.Course = mlp.Constant{}
	case "linear":
		s.Course = mlp.Linear{Until: a.next(tiny, 1+tiny), Floor: a.next(tiny, 1)}
	case "step":
		s.Course = mlp.Step{Every: a.epochs(), By: a.next(tiny, 1)}
	case "plateau":
		s.Course = mlp.Plateau{Patience: a.epochs(), By: a.next(tiny, 1)}
	case "cosine":
		s.Course = mlp.Cosine{}
	case "one-cycle", "onecycle":
		s.Course = mlp.OneCycle{Warmup: a.next(tiny, 1)}
	}
	return s, s.Course != nil && a.ok && len(a.rest) == 0
}
