package main

import (
	"fmt"
	"math"
	"strings"
)

type (
	reg int // a general register
	vec int // a vector register
)

// generalRegisters is what amd64 has to spare; arm64 has more.
const generalRegisters = 12

// line is the size in bytes of one row of a panel: 16 float32 values, one cache line.
const line = 64

// op is an operation on two vectors, lane by lane.
type op int

const (
	add op = iota
	sub
	mul
	div
	minimum
	maximum
	and
	or
	xor
	addInt
	subInt
	mulInt
	andNot // a and not b
	add64
	mul64
	div64
	zipLow // interleaves the 32-bit lanes in the low halves of each 16 bytes
	zipHigh
	greater // comparisons set all the bits of a lane where they hold
	greaterInt
	greaterBytes // signed
	equalInt
	equalBytes
	mulAdd // dst += a·b
	mulAdd64
	mulAddPairs // the same for both bfloat16 halves of each lane; only AVX-512 BF16 has it
)

// unary is an operation on one vector.
type unary int

const (
	sqrt unary = iota
	roundToInt
	intToFloat
)

// cond compares a general register with a constant, as signed integers.
type cond int

const (
	equal cond = iota
	notEqual
	less
	above
)

// machine is the instruction set that the routines are written in. Each CPU tier implements it.
// Offsets are in bytes.
type machine interface {
	vectorBytes() int
	vectorRegisters() int

	begin(name string, params []param)
	end()
	label(name string)
	jump(label string)
	jumpIf(r reg, c cond, value int, label string)
	countDown(r reg, by int, label string) // r -= by; jump while r > 0

	argument(dst reg, name string) // an int, or the address of a slice's first element
	set(dst reg, value int)
	move(dst, src reg)
	addConst(dst reg, value int)
	element(dst, base, index reg, shift int) // dst = base + index << shift
	subtract(dst, src reg)
	loadInt(dst, base reg)
	loadIndex(dst, base reg, offset int) // a 32-bit value
	storeIndex(src, base reg, offset int)
	countBits(dst, src reg)
	takeLowestBit(position, mask reg) // clears it in mask
	prefetch(base reg, offset int)

	splatArgument(dst vec, name string)
	splatConst(dst vec, bits uint32)
	load(dst vec, base reg, offset int)
	loadWide(dst vec, base reg, offset int)           // float32 values, widened to float64
	loadPart(dst vec, part int, base reg, offset int) // 16 bytes; part 0 comes first
	storeNarrow(src vec, base reg, offset int)        // float64 values, rounded to float32
	store(src vec, base reg, offset int)
	loadScalar(dst vec, base reg, offset int) // the operand of mulAddScalar
	mulAddScalar(dst, a, scalar vec)
	mulAddMemory(dst, scalar vec, base reg, offset int, scratch vec)
	apply(o op, dst, a, b vec)
	applyUnary(o unary, dst, a vec)
	shift(dst, a vec, left int) // 32-bit lanes; a negative count shifts right, filling with zeros
	storeSum(src, scratch vec, base reg)
	storeByteMask(src, scratch vec, base reg, offset int)                   // one bit for each byte
	storeLaneMask(line []vec, scratch vec, base reg)                        // one bit for each of the 16 lanes of a line
	addSubset(sums []vec, table, mask reg, nibble int, at reg, scratch vec) // adds line 16·nibble + that nibble's value
	transpose4(dst reg, dstOffset int, src reg, srcOffset int)
}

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
	untyped := 0
	for item := range strings.SplitSeq(list, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(item), " ")
		params = append(params, param{name: name})
		for ; kind != "" && untyped < len(params); untyped++ {
			params[untyped].kind = kind
		}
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

// constants is a table of 32-bit values in read-only memory.
type constants []uint32

func (c *constants) offset(bits uint32) int {
	for i, known := range *c {
		if known == bits {
			return 4 * i
		}
	}
	*c = append(*c, bits)
	return 4 * (len(*c) - 1)
}

// writer hands out registers and labels while one routine is written.
type writer struct {
	machine
	regs, vecs, labels int
	factors            factors
}

func (w *writer) addScaled(dst, src reg, shift int) { w.element(dst, dst, src, shift) }

func (w *writer) reg() reg {
	if w.regs++; w.regs > generalRegisters {
		panic("out of general registers")
	}
	return reg(w.regs - 1)
}

func (w *writer) vec() vec {
	if w.vecs++; w.vecs > w.vectorRegisters() {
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
