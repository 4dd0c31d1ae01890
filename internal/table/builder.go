package table

import (
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
	"github.com/valyala/fastjson"
)

// builder makes blocks. Each worker has one, and every format fills its cells through a sink.
type builder struct {
	*Options
	block *Block
	sinks []*Sink // the first len(block.Fields) are in use
	slab  []Cell  // the rest of a large allocation, if blocks are kept
	taken int     // cells so far; negative if blocks are not kept

	masks                 []uint64
	ends, lineEnds, first []int32
	before, trimmed       []int32
	numbers               []uint32
	byColumn              []Cell
	scratch               kernel.DecimalScratch
	json                  fastjson.Parser
	owners                []int32 // the field of each JSON value
}

// plan is what the options ask of one column.
type plan struct {
	Field
	skip, verbatim, isWide bool
	epoch                  bool // its numbers may be times
	forced                 bool // they are, however small
	timeFormat             string
	plain                  bool // its plain numbers need nothing but parsing
}

func named(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Key(name) == key })
}

// planner decides on columns. It may be shared.
type planner struct {
	*Options
	only map[string]bool
}

func newPlanner(o *Options) planner {
	p := planner{o, map[string]bool{}}
	for _, name := range slices.Concat(o.Only, o.Verbatim) {
		p.only[Key(name)] = true
	}
	for _, c := range o.Where {
		p.only[Key(c.Column)] = true
	}
	return p
}

func (o planner) plan(f Field) plan {
	key := Key(f.Name)
	p := plan{Field: f, verbatim: named(o.Verbatim, key), isWide: o.Wide, forced: key == Key(o.Time)}
	p.skip = o.Only != nil && !o.only[key]
	if p.epoch = p.forced || f.Kind == Time || MayBeClock(f.Name); p.forced || p.epoch && o.Time == "" {
		p.timeFormat = o.TimeFormat
	}
	p.plain = !p.verbatim && !p.isWide && !p.forced && p.timeFormat == ""
	return p
}

func (o planner) plans(fields []Field) []plan {
	plans := make([]plan, len(fields))
	for i, f := range fields {
		plans[i] = o.plan(f)
	}
	return plans
}

func (b *builder) begin(source *Source, firstLine, bytes int) {
	b.block = &Block{Source: source, FirstLine: firstLine, bytes: bytes}
}

// beginRecords starts a block of a binary format, whose records are numbered from first+1.
func (b *builder) beginRecords(source *Source, first, rows int, plans []plan) {
	b.begin(source, first+1, rows*len(plans))
	b.addFields(plans, spelling{mark: Point})
	b.allocate(rows)
	b.block.Lines = make([]int32, rows)
	for row := range rows {
		b.block.Lines[row] = int32(row)
	}
}

func (b *builder) addFields(plans []plan, s spelling) {
	b.block.Fields = make([]Field, 0, len(plans))
	for _, p := range plans {
		if !p.skip {
			b.addField(p, s)
		}
	}
}

// addField gives the block one more column.
func (b *builder) addField(p plan, s spelling) *Sink {
	c := len(b.block.Fields)
	if c == len(b.sinks) {
		b.sinks = append(b.sinks, new(Sink))
	}
	b.block.Fields = append(b.block.Fields, p.Field)
	k := b.sinks[c]
	k.seen.reset()
	*k = Sink{spelling: s, plan: p, seen: k.seen, wide: k.wide[:0]}
	return k
}

// allocate gives the block its cells, which the caller must all set. Blocks that are kept are cut from
// slabs that grow with the input, so that large logs land on huge pages.
func (b *builder) allocate(rows int) []Cell {
	const largestSlab = 4 << 20
	n := rows * len(b.block.Fields)
	if len(b.slab) < n {
		b.slab = kernel.Large[Cell](max(n, min(4*b.taken, largestSlab)))
	}
	b.block.Rows, b.block.Cells = rows, b.slab[:n:n]
	if b.taken >= 0 {
		b.slab, b.taken = b.slab[n:], b.taken+n
	}
	return b.block.Cells
}

// slack is how many readable bytes must follow a chunk.
const slack = kernel.Slack

// decimals parses each text[before[i]+1:ends[i]] that is a plain decimal, and marks the others kernel.NotDecimal.
func (b *builder) decimals(text []byte, before, ends []int32, mark Mark) []uint32 {
	if mark != Comma {
		mark = Point
	}
	b.numbers = slices.Grow(b.numbers[:0], len(ends))[:len(ends)]
	kernel.Best.Decimals(b.numbers, &b.scratch, text, before, ends, byte(mark))
	return b.numbers
}

// badLine records a line, counted from the block's first, that precedes the given row.
func (b *builder) badLine(row, line int, err error) {
	b.block.Bad = append(b.block.Bad, BadLine{row, &Error{b.block.Source.Name, b.block.FirstLine + line, err}})
}

// finish moves what the sinks gathered into the block.
func (b *builder) finish() (*Block, error) {
	block, width := b.block, len(b.block.Fields)
	block.Texts, block.stamps = make([][]string, width), make([]*stamps, width)
	if b.Verbatim != nil {
		block.Kept = make([][]string, width)
	}
	if b.Wide {
		block.Wide = slices.Repeat([]float64{math.NaN()}, len(block.Cells))
	}
	for c, k := range b.sinks[:width] {
		if k.fault != nil {
			return nil, block.ErrorAt(k.fault.row, fmt.Errorf("column %q: %w", k.Name, k.fault.err))
		}
		block.Texts[c], block.stamps[c] = k.texts, k.stamps
		block.Repairs.Add(&k.repairs)
		if k.verbatim {
			block.Kept[c] = append(k.kept, make([]string, block.Rows-len(k.kept))...)
		}
		for row, x := range k.wide {
			block.Wide[row*width+c] = x
		}
	}
	return block, block.pick(b.Where)
}
