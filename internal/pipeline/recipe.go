package pipeline

import (
	"cmp"
	"strconv"
)

// Size is what a recipe knows of the data.
type Size struct{ Records, Attacks int }

// defaults returns a recipe's settings, given those that the user chose.
func defaults(recipe string, given Settings, size Size) Settings {
	optimizer := cmp.Or(given["optimizer"], "adam")
	s := Settings{
		"knots": "0", "clip": "100", "per-class": "0", "pos-weight": "1", "loss": "hinge",
		"hidden": "64,64", "members": "1", "activation": "relu", "init": "uniform", "prior-bias": "no", "batch": "256", "epochs": "30",
		"optimizer": optimizer, "rate": "0.001", "schedule": "constant", "l2": "0", "weight-decay": "0", "dropout": "0",
		"early-stop": "ap", "patience": "0",
	}
	if optimizer == "adamw" {
		s["weight-decay"] = "0.01"
	}
	if recipe == "auto" {
		s = s.With(auto(given, size))
	}
	switch optimizer {
	case "sgd":
		s["rate"] = "0.1"
	case "momentum":
		s["rate"], s["momentum"] = "0.01", "0.9"
	}
	return s
}

// auto is the recipe that detects best; docs/detection.md shows what each part adds.
func auto(given Settings, size Size) Settings {
	s := Settings{
		"knots": "64", "clip": "4", "hidden": "64,32", "members": "2", "prior-bias": "yes",
		"rate": "0.006", "schedule": "one-cycle", "dropout": "0.1", "epochs": "40",
	}
	// The loss is a mean over records, so its gradient shrinks with the rarer class's share. The penalty
	// follows it, and fades as the records grow many.
	records := float64(max(size.Records, 1))
	rarer := float64(min(size.Attacks, size.Records-size.Attacks)) / records
	s["l2"] = strconv.FormatFloat(min(1.5e-4, 0.005*rarer, 10/records), 'g', 2, 64)

	if size.Records > 500_000 { // few records come twice, and the noise of the steps limits the fit
		s["rate"] = "0.003"
	}

	switch {
	case given["learner"] != MLP:
		s["per-class"] = "100000"
	case given["epochs"] == "": // epochs that the user counts are full passes
		s["per-class"] = strconv.Itoa(max(10_000, size.Records/130))
	}
	if given["hidden"] != "" { // and a network that the user shapes is the one trained
		s["members"] = "1"
	}
	return s
}
