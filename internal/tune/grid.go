package tune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/rarebit/internal/pipeline"
)

const maxGrid = 10_000

// Axis is the values to try for one setting.
type Axis struct {
	Name   string
	Values []string
}

// ParseAxis reads NAME=VALUE,VALUE. Hidden layers are written 64x64 here, as commas separate the values.
func ParseAxis(text string) (Axis, error) {
	name, values, found := strings.Cut(text, "=")
	name = strings.ToLower(strings.TrimLeft(strings.TrimSpace(name), "-"))
	if exists, _ := pipeline.Applies(name, ""); !exists || !found {
		var names []string
		for _, s := range pipeline.AllSettings {
			names = append(names, s.Name)
		}
		return Axis{}, fmt.Errorf("write NAME=VALUE,VALUE with one of %s", strings.Join(names, ", "))
	}
	return Axis{name, strings.Split(strings.ToLower(values), ",")}, nil
}

// relevant removes the settings that the learner or the optimizer does not read.
func relevant(s pipeline.Settings) pipeline.Settings {
	learner := strings.ToLower(cmp.Or(s["learner"], pipeline.MLP))
	maps.DeleteFunc(s, func(name, _ string) bool {
		_, applies := pipeline.Applies(name, learner)
		return !applies || name == "momentum" && !strings.EqualFold(s["optimizer"], "momentum")
	})
	return s
}

// merged is the settings of a trial: the user's, with the trial's on top.
func merged(base, trial pipeline.Settings) pipeline.Settings { return relevant(base.With(trial)) }

// grid returns each distinct combination, or somewhat over maxGrid of them.
func grid(axes []Axis, base pipeline.Settings) []pipeline.Settings {
	combinations := []pipeline.Settings{{}}
	for _, axis := range axes {
		var wider []pipeline.Settings
		for _, c := range combinations[:min(len(combinations), maxGrid+1)] {
			for _, value := range axis.Values {
				wider = append(wider, c.With(pipeline.Settings{axis.Name: value}))
			}
		}
		combinations = wider
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(combinations, func(c pipeline.Settings) bool {
		all := merged(base, c)
		maps.DeleteFunc(c, func(name, _ string) bool { _, kept := all[name]; return !kept })
		defer func() { seen[c.String()] = true }()
		return seen[c.String()]
	})
}

// idle returns a setting that none of a grid's trials reads, or "".
func idle(axes []Axis, base pipeline.Settings, trials []pipeline.Settings) string {
	names := slices.Sorted(maps.Keys(base))
	for _, axis := range axes {
		names = append(names, axis.Name)
	}
	for _, name := range names {
		if trials != nil && !slices.ContainsFunc(trials, func(s pipeline.Settings) bool { return merged(base, s)[name] != "" }) {
			return name
		}
	}
	return ""
}
