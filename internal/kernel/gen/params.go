package main

import (
	"strings"
)

// param is a parameter of a routine.
type param struct{ name, kind string }

func (p param) isSlice() bool { return strings.HasPrefix(p.kind, "[]") }

func (p param) size() int {
	switch {
	case p.isSlice():
		return 24
	case strings.HasSuffix(p.kind, "32"):
		return 4
	}
	return 8
}

// parseParams reads a Go parameter list such as "a, b []float32, n int".
func parseParams(list string) []param {
	var params []param
	var names []string // those that wait for their type
	for item := range strings.SplitSeq(list, ",") {
		name, kind, hasKind := strings.Cut(strings.TrimSpace(item), " ")
		names = append(names, name)
		if !hasKind {
			continue
		}
		for _, name := range names {
			params = append(params, param{name: name, kind: kind})
		}
		names = nil
	}
	return params
}

func findParam(params []param, name string) (found param, offset int) {
	for _, p := range params {
		align := min(p.size(), 8)
		offset = (offset + align - 1) / align * align
		if p.name == name {
			return p, offset
		}
		offset += p.size()
	}
	panic("no parameter " + name)
}

// declare spells a parameter list for the assembler, to which Start and Finish are ints.
func declare(params []param) string {
	items := make([]string, len(params))
	for i, p := range params {
		items[i] = p.name + " " + strings.NewReplacer("Start", "int", "Finish", "int").Replace(p.kind)
	}
	return strings.Join(items, ", ")
}
