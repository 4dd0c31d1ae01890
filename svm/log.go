package svm

import (
	"fmt"
)

func (p *problem[T]) logSettings() {
	const format = "%d records, %d features; solver %s, loss %s, lambda %g, epsilon %g, " +
		"maxNumIterations %d, diagnosticFrequency %d, biasMultiplier %g, biasLearningRate %g, weighted %t"
	shape := p.x.Shape()
	p.logf(1, format, shape.Rows, shape.Cols, p.Solver, p.Loss, p.lambda, p.Epsilon,
		p.MaxNumIterations, p.DiagnosticFrequency, p.multiplier, *p.BiasLearningRate, p.Weights != nil)
}

func (p *problem[T]) logOutcome(r *Result) {
	status := "out of iterations"
	if r.Converged {
		status = "converged"
	}
	p.logf(1, "%s: %s", status, r.Info)
}

func (p *problem[T]) logf(level int, format string, args ...any) {
	if p.Verbose >= level {
		_, _ = fmt.Fprintf(p.Log, "svm: "+format+"\n", args...) // a log that fails is no reason to stop training
	}
}
