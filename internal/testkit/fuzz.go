package testkit

import (
	"flag"
	"testing"
)

// MinimizeBriefly limits how long the fuzzer shortens each new input, unless -fuzzminimizetime is given.
// By default that may take a minute, in which nothing new is tried.
func MinimizeBriefly(f *testing.F) {
	f.Helper()
	const name = "test.fuzzminimizetime"
	isGiven := false
	flag.Visit(func(given *flag.Flag) { isGiven = isGiven || given.Name == name })
	if !isGiven {
		Check(f, flag.Set(name, "20x"))
	}
}
