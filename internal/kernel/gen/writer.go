package main

import (
	"fmt"
	"math"
)

// writer hands out registers and labels while one routine is written.
type writer struct {
	machine
	regs, vecs, labels int
	factors            factors
}

func (w *writer) addScaled(dst, src reg, shift int) { w.element(dst, dst, src, shift) }

func (w *writer) reg() reg {
	w.regs++
	if w.regs > generalRegisters {
		panic("out of general registers")
	}
	return reg(w.regs - 1)
}

func (w *writer) vec() vec {
	w.vecs++
	if w.vecs > w.vectorRegisters() {
		panic("out of vector registers")
	}
	return vec(w.vecs - 1)
}

func (w *writer) vectors(n int) []vec {
	list := make([]vec, n)
	for i := range list {
		list[i] = w.vec()
	}
	return list
}

// scope frees, when called, the registers taken since: defer w.scope()().
func (w *writer) scope() func() {
	regs, vecs := w.regs, w.vecs
	return func() { w.regs, w.vecs = regs, vecs }
}

func (w *writer) newLabel(purpose string) string {
	w.labels++
	return fmt.Sprintf("%s%d", purpose, w.labels)
}

func (w *writer) here(purpose string) string {
	name := w.newLabel(purpose)
	w.label(name)
	return name
}

func (w *writer) arg(name string) reg {
	r := w.reg()
	w.argument(r, name)
	return r
}

func (w *writer) splat(name string) vec {
	v := w.vec()
	w.splatArgument(v, name)
	return v
}

// perLine is the number of vectors in one row of a panel.
func (w *writer) perLine() int { return line / w.vectorBytes() }

func (w *writer) zero(v vec) { w.apply(xor, v, v, v) }

func (w *writer) splatFloat(dst vec, value float32) { w.splatConst(dst, math.Float32bits(value)) }

func (w *writer) applyBits(o op, dst, a vec, bits uint32) {
	defer w.scope()()
	constant := w.vec()
	w.splatConst(constant, bits)
	w.apply(o, dst, a, constant)
}

func (w *writer) applyFloat(o op, dst, a vec, value float32) {
	w.applyBits(o, dst, a, math.Float32bits(value))
}

// advance adds the int parameter name, a count of float32 values, to an address.
func (w *writer) advance(address reg, name string) {
	defer w.scope()()
	w.addScaled(address, w.arg(name), 2)
}

// repeat runs body until count, which must start above zero, has been used up in steps of by.
func (w *writer) repeat(count reg, by int, body func()) {
	top := w.here("loop")
	body()
	w.countDown(count, by, top)
}

// when runs body if the int parameter name equals value.
func (w *writer) when(name string, value int, body func()) {
	skip := w.newLabel("skip")
	release := w.scope()
	w.jumpIf(w.arg(name), notEqual, value, skip)
	release()
	defer w.scope()()
	body()
	w.label(skip)
}
