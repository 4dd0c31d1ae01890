package jsonl_test

import (
	"slices"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/jsonl"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func TestAStrictScannerServesOneRequestAfterAnother(t *testing.T) {
	o := source.Options{Features: []cell.Field{{Name: "a"}, {Name: "b"}}, OnlyFeatures: true}
	builder := source.NewBuilder(source.NewPlanner(&o))
	builder.Begin(new(source.Source), 1, 0)
	scanner := jsonl.Scanner{Strict: true}
	scanner.Begin(builder, nil)
	for _, c := range []struct{ request, want, fails string }{
		{request: `{"a":"x","b":-1.5e3,"c":{"d":1}}`, want: "a b|'x' -1500"},
		{request: `{"a":tcp}`, fails: "not one whole JSON object"},
		{request: `{"a":{"d":1}}`, fails: `column "a": it holds an object`},
		{request: `{"b":"y"}`, want: "a b|_ 'y'"},
	} {
		text := slices.Grow([]byte(c.request), kernel.Slack)
		scanner.Again(1, text)
		length, err := scanner.Object(text)
		scanner.End(0, err)
		Check(t, scanner.Fill())
		var log sourcetest.Log
		log.Add(Must(builder.Finish())(t))
		if c.fails != "" {
			Fails(t, err, c.fails)
			continue
		}
		Equal(t, "the length", length, len(text))
		Equal(t, c.request, log.String(), c.want)
	}
}
