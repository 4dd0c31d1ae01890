package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/kernel"
	"github.com/itchyny/timefmt-go"
	"github.com/valyala/fastjson"
)

// builder makes blocks. Each worker has one, and every format fills its cells through a sink.
type builder struct {
	*Options
	block *Block
	sinks []*sink // the first len(block.Fields) are in use
	slab  []Cell  // the rest of a large allocation, if blocks are kept
	taken int     // cells so far; negative if blocks are not kept

	masks                 []uint64
	ends, lineEnds, first []int32
	json                  fastjson.Parser
	jsonCells             []jsonCell
}

// sink turns the values of one column into cells.
type sink struct {
	spelling
	plan
	seen    dictionary
	texts   []string
	stamps  *stamps
	kept    []string
	wide    []float64
	repairs Repairs
	fault   *cellFault
	wasTime bool
}

type cellFault struct {
	row int
	err error
}

// spelling is how a format writes its values.
type spelling struct {
	mark    Mark
	missing []string                           // besides the usual words
	unwrap  func(text string) (string, Repair) // removes quotes or escapes; may be nil
}

// plan is what the options ask of one column.
type plan struct {
	Field
	skip, verbatim, isWide bool
	epoch                  bool // its numbers may be times
	forced                 bool // they are, however small
	timeFormat             string
}

// plain reports whether the column's plain numbers need nothing but parsing.
func (p *plan) plain() bool { return !p.verbatim && !p.isWide && !p.forced && p.timeFormat == "" }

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
	p.skip = o.Only != nil && !o.only[key] || named(o.Skip, key)
	if p.epoch = p.forced || f.Kind == Time || MayBeClock(f.Name); p.forced || p.epoch && o.Time == "" {
		p.timeFormat = o.TimeFormat
	}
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
	for _, p := range plans {
		if !p.skip {
			b.addField(p, s)
		}
	}
}

// addField gives the block one more column.
func (b *builder) addField(p plan, s spelling) *sink {
	c := len(b.block.Fields)
	if c == len(b.sinks) {
		b.sinks = append(b.sinks, new(sink))
	}
	b.block.Fields = append(b.block.Fields, p.Field)
	k := b.sinks[c]
	k.seen.reset()
	*k = sink{spelling: s, plan: p, seen: k.seen, wide: k.wide[:0]}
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

func setAt[T any](list []T, i int, value, filler T) []T {
	for len(list) <= i {
		list = append(list, filler)
	}
	list[i] = value
	return list
}

func (k *sink) stamp(row int, s stamp) {
	if k.stamps == nil {
		k.stamps = new(stamps)
	}
	k.stamps.set(row, s)
}

// instant takes a value that its format declares to be a time.
func (k *sink) instant(row int, at int64) Cell {
	if k.stamp(row, stamp{at, at, sureHour}); k.verbatim {
		k.kept = setAt(k.kept, row, FormatTime(at), "")
	}
	return Instant
}

// integer is number for a value that float64 may not hold exactly.
func (k *sink) integer(row int, n int64) Cell {
	if k.verbatim || k.epoch && n >= 1e8 {
		return k.parse(row, strconv.FormatInt(n, 10))
	}
	return k.number(row, float64(n), 64)
}

// number takes a value that its format declares to be a number.
func (k *sink) number(row int, x float64, bitSize int) Cell {
	if k.verbatim || k.forced || k.epoch && x >= 1e8 {
		return k.parse(row, strconv.FormatFloat(x, 'f', -1, bitSize))
	}
	if k.isWide {
		k.wide = setAt(k.wide, row, x, math.NaN())
	}
	if math.Abs(x) > math.MaxFloat32 {
		k.repairs[Infinite]++
	}
	return Number(x)
}

// parse takes a value as its file spells it, and keeps no reference to it.
func (k *sink) parse(row int, text string) Cell {
	if !k.plain() || k.wasTime {
		m, _ := k.interpret(row, text)
		k.repairs[m.repair]++
		return m.cell
	}
	return k.lookUp(row, keyOf(text), text)
}

// lookUp is parse for a plain column, with the text's key at hand.
func (k *sink) lookUp(row int, key uint64, text string) Cell {
	if k.seen.slots == nil {
		k.seen.reserve()
	}
	slot := k.seen.find(key, text)
	m := slot.meaning
	if slot.key == 0 {
		var remember bool
		if m, remember = k.interpret(row, text); remember {
			k.seen.fill(slot, key, text, m)
		}
	}
	k.repairs[m.repair]++
	return m.cell
}

// interpret finds what a text means, and whether it would mean the same in any row.
func (k *sink) interpret(row int, raw string) (m meaning, anyRow bool) {
	text, repair := strings.TrimSpace(raw), intact
	if k.unwrap != nil {
		text, repair = k.unwrap(text)
	}
	if k.verbatim {
		k.kept = setAt(k.kept, row, strings.Clone(Clean(text)), "")
	}
	if text = strings.TrimSpace(text); slices.Contains(k.missing, text) {
		return meaning{cell: Missing}, true
	}
	if k.timeFormat != "" {
		if t, err := timefmt.Parse(text, k.timeFormat); err == nil {
			k.stamp(row, stamp{t.UnixNano(), t.UnixNano(), sureHour})
			return meaning{cell: Instant}, false
		}
	}
	if s, ok := parseStamp(text); ok && (k.timeFormat == "" || !k.forced) {
		k.stamp(row, s)
		k.wasTime = true
		return meaning{cell: Instant}, false
	}
	k.wasTime = false
	if r := readValue(text, k.mark); r.isValue {
		return meaning{k.value(row, text, r), uint8(r.repair)}, !k.epoch || len(text) < longText
	}

	if !k.plain() { // parse did not look
		k.seen.reserve()
		key := keyOf(raw)
		slot := k.seen.find(key, raw)
		if slot.key != 0 {
			return slot.meaning, false
		}
		defer func() { k.seen.fill(slot, key, raw, m) }()
	}
	clean := Clean(text)
	if len(clean) != len(text) {
		repair = NotUTF8
	}
	k.texts = append(k.texts, strings.Clone(clean))
	return meaning{TextCell(len(k.texts) - 1), uint8(repair)}, true
}

func (k *sink) value(row int, text string, r reading) Cell {
	if r.ambiguous && k.fault == nil {
		k.fault = &cellFault{row, fmt.Errorf("%q may have a decimal comma or a thousands separator; say which mark is decimal with --decimal", text)}
	}
	if k.isWide {
		k.wide = setAt(k.wide, row, r.value, math.NaN())
	}
	if k.epoch && !math.IsNaN(r.value) {
		if s, ok := parseEpoch(text, r.value); ok && (k.forced || s.traits&relative == 0) {
			k.stamp(row, s)
		}
	}
	return Number(r.value)
}

// parseAt is parse for text[start:end], where slack bytes follow.
func (k *sink) parseAt(row int, text []byte, start, end int) Cell {
	if end > start && k.plain() && (!k.epoch || end-start < longText) {
		if first := text[start]; isDigit(first) || first == '-' {
			if cell, ok := decimal(text, start, end, k.fastMark()); ok {
				return cell
			}
		}
	}
	return k.parse(row, view(text[start:end]))
}

// fastMark is the mark that the fast tiers accept.
func (s *spelling) fastMark() byte {
	if s.mark == Comma {
		return ','
	}
	return '.'
}
