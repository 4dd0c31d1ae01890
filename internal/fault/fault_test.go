package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestOptionsAreSpelledForTheirReader(t *testing.T) {
	inner := Of(ErrClock, "%q is odd; use {Time=none}, {weight-decay}, %v or {Inspect()}", "{Label}", Option("Drop"))
	err := fmt.Errorf("training: %w", InFile("a.csv", InColumn("ts", inner)))
	Equal(t, "for Go", err.Error(),
		`training: a.csv: column "ts": "{Label}" is odd; `+
			`use Options.Time = "none", Settings["weight-decay"], Options.Drop or rarebit.Inspect`)

	bracketed := Voice(func(name, value string) string { return "<" + name + value + ">" })
	Equal(t, "in another voice", bracketed.Error(err),
		`training: a.csv: column "ts": "{Label}" is odd; use <Timenone>, <weight-decay>, <Drop> or <Inspect()>`)
}

func TestKindsAndPlacesSurviveWrapping(t *testing.T) {
	err := InFile("outer", InFile("a.csv", InColumn("x", Of(ErrUnreadable, "cut: %w", io.ErrUnexpectedEOF))))
	Equal(t, "its kind", errors.Is(err, ErrUnreadable), true)
	Equal(t, "its cause", errors.Is(err, io.ErrUnexpectedEOF), true)
	Equal(t, "another kind", errors.Is(err, ErrLimit), false)
	placed, _ := errors.AsType[*InputError](err)
	Equal(t, "its place", placed.File+" "+placed.Column, "a.csv x")
}
