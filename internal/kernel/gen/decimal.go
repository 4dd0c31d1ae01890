package main

import "math"

const everyByte = 0x01010101

// decimalParser parses one number in each 32-bit lane, without a branch.
type decimalParser struct {
	*writer
	text, before, scratch reg
	words                 []vec // characters 0-3, 4-7, 8-11 and 12-15 of each number, as digit values
	length, wrong         vec   // the length in every byte of a lane; non-zero where the text is no number
	a, b                  vec
}

// loadWords fills words with 16 characters of each text, from the given one on.
func (p *decimalParser) loadWords(first int) {
	defer p.scope()()
	address := p.reg()
	spare := p.vectors(4)
	for part := range p.vectorBytes() / 16 {
		for j, word := range p.words {
			p.loadIndex(address, p.before, 16*part+4*j)
			p.addScaled(address, p.text, 0)
			p.loadPart(word, part, address, 1+first)
		}
	}
	p.shuffle(spare, p.words) // two perfect shuffles transpose 4×4
	p.shuffle(p.words, spare)
}

// shuffle interleaves the first two of four vectors with the last two.
func (p *decimalParser) shuffle(dst, src []vec) {
	for i := range 2 {
		p.apply(zipLow, dst[2*i], src[i], src[i+2])
		p.apply(zipHigh, dst[2*i+1], src[i], src[i+2])
	}
}

// places is the position in the text of each byte of word j.
func places(j int) uint32 { return 0x03020100 + uint32(4*j)*everyByte }

// digits turns characters into digit values, and clears those past the text's end.
func (p *decimalParser) digits(word vec, j int) {
	p.applyBits(xor, word, word, '0'*everyByte)
	p.applyBits(greaterBytes, p.a, p.length, places(j))
	p.apply(and, word, word, p.a)
}

// requireDigits sets the high bit of a byte of wrong for a value above 9.
func (p *decimalParser) requireDigits(word vec) {
	p.applyBits(addInt, p.a, word, 0x76*everyByte)
	p.apply(or, p.wrong, p.wrong, word)
	p.apply(or, p.wrong, p.wrong, p.a)
}

// removeMark clears the decimal mark, and sets marks to 0 if there is none, and to 32 plus its place if there is one.
func (p *decimalParser) removeMark(marks vec) {
	defer p.scope()()
	mark := p.splat("mark")
	p.zero(marks)
	for j, word := range p.words {
		p.apply(equalBytes, p.b, word, mark)
		p.apply(andNot, word, word, p.b)
		p.applyBits(and, p.b, p.b, places(j)+32*everyByte)
		p.apply(addInt, marks, marks, p.b)
		p.requireDigits(word)
	}
	p.shift(p.a, marks, -8) // sums the bytes of each lane
	p.applyBits(and, p.a, p.a, 0x00ff00ff)
	p.applyBits(and, marks, marks, 0x00ff00ff)
	p.apply(addInt, marks, marks, p.a)
	p.applyBits(mulInt, marks, marks, 0x00010001)
	p.shift(marks, marks, -16)
}

// joinDigits moves the digits before the mark up into its place, and turns each word into its four-digit value.
func (p *decimalParser) joinDigits(whole vec) {
	defer p.scope()()
	upTo := p.vec()
	p.applyBits(mulInt, upTo, whole, everyByte)
	for j := 3; j >= 0; j-- {
		word := p.words[j]
		p.shift(p.a, word, 8)
		if j > 0 {
			p.shift(p.b, p.words[j-1], -24)
			p.apply(or, p.a, p.a, p.b)
		}
		p.splatConst(p.b, places(j))
		p.apply(greaterBytes, p.b, p.b, upTo)
		p.apply(and, word, word, p.b)
		p.apply(andNot, p.a, p.a, p.b)
		p.apply(or, word, word, p.a)
		p.applyBits(mulInt, word, word, 1+10<<8)
		p.shift(word, word, -8)
		p.applyBits(and, word, word, 0x00ff00ff)
		p.applyBits(mulInt, word, word, 1+100<<16)
		p.shift(word, word, -16)
	}
}

// tenToThe sets dst to the product of 10^bit over those of the bits that are clear in whole.
// Over all four that is 10^(15−whole).
func (p *decimalParser) tenToThe(dst, whole vec, bits ...int) {
	p.splatFloat(dst, 1)
	for _, bit := range bits {
		p.applyBits(and, p.a, whole, uint32(bit))
		p.applyBits(equalInt, p.a, p.a, 0)
		p.applyBits(and, p.a, p.a, math.Float32bits(float32(math.Pow10(bit)))-math.Float32bits(1))
		p.applyFloat(addInt, p.a, p.a, 1)
		p.apply(mul, dst, dst, p.a)
	}
}

// The vectors that one stage leaves for the next, in scratch memory.
const (
	wordsSlot = 0 // four of them
	wholeSlot = iota + 3
	lengthSlot
	wrongSlot
	negativeSlot
	scaleSlot // two factors
	slots     = scaleSlot + 2
)

// stage runs body for each vector of numbers. The whole parse is one long chain of dependent instructions;
// cut into stages, the CPU can work on several vectors at once.
func (p *decimalParser) stage(body func(), walks ...reg) {
	defer p.scope()()
	p.argument(p.scratch, "scratch")
	p.repeat(p.arg("n"), p.vectorBytes()/4, func() {
		defer p.scope()()
		body()
		p.addConst(p.scratch, slots*p.vectorBytes())
		for _, address := range walks {
			p.addConst(address, p.vectorBytes())
		}
	})
}

func (p *decimalParser) put(v vec, slot int) { p.store(v, p.scratch, slot*p.vectorBytes()) }
func (p *decimalParser) get(v vec, slot int) { p.load(v, p.scratch, slot*p.vectorBytes()) }

func (p *decimalParser) refuseAbove(x vec, limit uint32) {
	p.applyBits(greaterInt, p.a, x, limit)
	p.apply(or, p.wrong, p.wrong, p.a)
}

// fetch loads the texts, and checks the characters after the 16th.
func (p *decimalParser) fetch(ends reg) {
	n := p.vec()
	p.load(n, ends, 0)
	p.load(p.a, p.before, 0)
	p.apply(subInt, n, n, p.a)
	p.applyBits(subInt, n, n, 1)
	p.applyBits(greaterInt, p.wrong, n, 24)
	p.applyBits(mulInt, p.length, n, everyByte)
	p.loadWords(16)
	for j, word := range p.words[:2] {
		p.digits(word, 4+j)
		p.requireDigits(word)
	}
	p.loadWords(0)
	for j, word := range p.words {
		p.digits(word, j)
		p.put(word, wordsSlot+j)
	}
	p.put(n, lengthSlot)
	p.put(p.wrong, wrongSlot)
}

// refusePadding refuses a first 0 that a digit follows, as in the code 007, whose spelling a number would lose.
func (p *decimalParser) refusePadding(length vec) {
	p.applyBits(and, p.b, p.words[0], 0xf0ff)
	p.applyBits(equalInt, p.b, p.b, 0)
	p.applyBits(greaterInt, p.a, length, 1)
	p.apply(and, p.a, p.a, p.b)
	p.apply(or, p.wrong, p.wrong, p.a)
}

// punctuate finds the sign and the mark, and checks that the rest is digits.
func (p *decimalParser) punctuate() {
	n := p.vec()
	negative := p.vec()
	whole := p.vec()
	for j, word := range p.words {
		p.get(word, wordsSlot+j)
	}
	p.get(n, lengthSlot)
	p.get(p.wrong, wrongSlot)
	p.refusePadding(n)
	p.applyBits(and, negative, p.words[0], 0xff) // a minus sign becomes a leading zero
	p.applyBits(equalInt, negative, negative, '-'^'0')
	p.shift(p.a, negative, -24)
	p.apply(andNot, p.words[0], p.words[0], p.a)

	p.removeMark(whole)
	p.refuseAbove(whole, 47)
	p.applyBits(greaterInt, p.b, whole, 0)
	p.apply(addInt, p.length, n, p.b) // counts the digits: both masks are −1 where they hold
	p.apply(addInt, p.length, p.length, negative)
	p.applyBits(equalInt, p.a, p.length, 0)
	p.apply(or, p.wrong, p.wrong, p.a)
	p.applyBits(and, whole, whole, 15)
	p.apply(andNot, p.a, n, p.b)
	p.apply(or, whole, whole, p.a)
	p.refuseAbove(whole, 15)
	for j, v := range append(p.words[:4:4], whole, n, p.wrong, negative) {
		p.put(v, j)
	}
}

// convert leaves the mantissa in three groups of digits and the scale in two factors, each exact in float32.
func (p *decimalParser) convert() {
	whole := p.vec()
	for j, v := range append(p.words[:4:4], whole, p.length) {
		p.get(v, j)
	}
	p.joinDigits(whole)
	for _, word := range p.words {
		p.applyUnary(intToFloat, word, word)
	}
	p.applyFloat(mulAdd, p.words[1], p.words[0], 1e4) // the first digit is 0
	p.applyBits(greaterInt, p.words[0], p.length, 16) // 1 if digits were cut off
	p.applyFloat(and, p.words[0], p.words[0], 1)
	for j, word := range p.words {
		p.put(word, wordsSlot+j)
	}
	for j, bits := range [][]int{{1, 2, 4}, {8}} {
		p.tenToThe(p.b, whole, bits...)
		p.put(p.b, scaleSlot+j)
	}
}

// divide leaves mantissa/scale and (mantissa+cut)/scale, both rounded from float64.
func (p *decimalParser) divide(base vec) {
	size := p.vectorBytes()
	for half := 0; half < size; half += size / 2 {
		mantissa, next, scale := p.words[0], p.words[1], p.words[2]
		p.loadWide(mantissa, p.scratch, (wordsSlot+1)*size+half)
		for group := 2; group < 4; group++ {
			p.loadWide(next, p.scratch, (wordsSlot+group)*size+half)
			p.apply(mulAdd64, next, mantissa, base)
			mantissa, next = next, mantissa
		}
		p.loadWide(scale, p.scratch, scaleSlot*size+half)
		p.loadWide(next, p.scratch, (scaleSlot+1)*size+half)
		p.apply(mul64, scale, scale, next)
		p.loadWide(next, p.scratch, wordsSlot*size+half)
		p.apply(add64, next, next, mantissa)
		for j, v := range []vec{mantissa, next} {
			p.apply(div64, v, v, scale)
			p.storeNarrow(v, p.scratch, (wholeSlot+j)*size+half)
		}
	}
}

func (p *decimalParser) deliver(out reg) {
	value, high, negative := p.words[0], p.words[1], p.words[2]
	for j, v := range []vec{value, high, p.wrong, negative} {
		p.get(v, wholeSlot+j)
	}
	p.apply(equalInt, high, high, value)
	p.applyBits(and, p.wrong, p.wrong, 0x80*everyByte)
	p.applyBits(equalInt, p.wrong, p.wrong, 0)
	p.apply(and, p.wrong, p.wrong, high)
	p.applyBits(xor, p.wrong, p.wrong, math.MaxUint32)
	p.shift(negative, negative, 31)
	p.apply(or, value, value, negative)
	p.applyFloat(add, value, value, 0) // −0 becomes 0
	p.apply(or, value, value, p.wrong)
	p.store(value, out, 0)
}

func decimals(w *writer) {
	out := w.arg("out")
	ends := w.arg("ends")
	p := &decimalParser{
		writer:  w,
		text:    w.arg("text"),
		before:  w.arg("before"),
		scratch: w.reg(),
		words:   w.vectors(4),
		length:  w.vec(),
		wrong:   w.vec(),
		a:       w.vec(),
		b:       w.vec(),
	}
	p.stage(func() { p.fetch(ends) }, ends, p.before)
	p.stage(p.punctuate)
	p.stage(p.convert)
	base := w.splat("base")
	p.stage(func() { p.divide(base) })
	p.stage(func() { p.deliver(out) }, out)
}
