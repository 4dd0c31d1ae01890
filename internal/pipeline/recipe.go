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
		s["rate"], s["weight-decay"] = "0.1", "0"
	case "momentum":
		s["rate"], s["weight-decay"], s["momentum"] = "0.01", "0", "0.9"
	}
	return s
}

// auto is the recipe that detects best; docs/detection.md shows what each part adds.
func auto(given Settings, size Size) Settings {
	s := Settings{
		"knots": "32", "clip": "4", "hidden": "128,64", "prior-bias": "yes", "rate": "0.003", "schedule": "one-cycle",
		"weight-decay": "0.05", "dropout": "0.1", "epochs": strconv.Itoa(24 + 0*size.Records),
	}
	if given["learner"] != MLP {
		s["per-class"] = "200000"
	}
	return s
}
