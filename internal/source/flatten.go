package source

import (
	"math"
	"slices"
	"strconv"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/kernel"
)

// Flattener makes a batch of records that name their own values, such as JSON objects and Go maps. It is the one
// place that says which column a key feeds.
//
// A format tells it the Place of each value of a record with Add, and then calls End. When all records are
// there, Fill asks for the values themselves.
type Flattener struct {
	// LastWins lets no key overrule a later one of the same record.
	LastWins bool

	builder    *Builder
	places     map[string]Place // by path
	columns    []flatColumn
	values     []Place // of each value so far
	start      int32   // of the values of the record under way
	records    []flatRecord
	hasAliases bool // among the places so far

	indexSink Sink // reads the values of indexed features
	present   []bool
}

// Place is where the values of one key go.
type Place struct {
	own   int32 // the column of its own name, or none
	alias int32 // a feature whose name differs only by folding, or none
	index int32 // the LIBSVM index that it names, or none
}

const none = -1

// IsUsed reports whether the values go anywhere.
func (p Place) IsUsed() bool { return p.own&p.alias&p.index != none }

// flatColumn spares a record of plain numbers any look at the sinks, which would fill the cache.
type flatColumn struct{ isPlain, usedSink bool }

type flatRecord struct {
	start, end int32 // of its values
	line       int32
	err        error // why the line is no record
}

var keyedDialect = Dialect{Mark: cell.Point}

// Begin takes over a builder that has begun a batch, and gives that the model's features as its first columns.
func (f *Flattener) Begin(b *Builder) {
	f.builder = b
	f.places = map[string]Place{}
	f.columns = f.columns[:0]
	f.hasAliases = false
	f.indexSink = Sink{builder: b, dialect: &keyedDialect}
	for _, feature := range b.Features {
		f.places[feature.Name] = Place{own: f.addColumn(feature.Name), alias: none, index: none}
	}
	f.clear()
}

// Again starts a batch with the columns of the last, in its memory.
func (f *Flattener) Again(firstLine, bytes int) {
	f.builder.again(firstLine, bytes)
	for c := range f.columns {
		if f.columns[c].usedSink {
			f.builder.sinks[c].reset()
			f.columns[c].usedSink = false
		}
	}
	f.clear()
}

func (f *Flattener) clear() {
	f.values = f.values[:0]
	f.start = 0
	f.records = f.records[:0]
	f.indexSink.reset()
}

func (f *Flattener) addColumn(name string) int32 {
	plan := f.builder.Plan(cell.Field{Name: name})
	c := f.builder.AddColumn(&plan, &keyedDialect)
	if c != none {
		f.columns = append(f.columns, flatColumn{isPlain: plan.IsPlain()})
	}
	return int32(c)
}

// AppendPath appends the name of a key within the object at path, as in flow.bytes.
func AppendPath(path []byte, name string) []byte {
	const longestPrefix = 1 << 10 // else many keys under one long key would each repeat it
	if len(path) > longestPrefix {
		path = slices.Clip(path[:longestPrefix])
	}
	if len(path) > 0 {
		path = append(path, '.')
	}
	return append(path, name...)
}

// FeaturePlace is the Place of the key that is named like feature k.
func FeaturePlace(k int) Place { return Place{own: int32(k), alias: none, index: none} }

// Place returns the place of a key. For a model it remembers only the keys that are used, and allocates for no other.
func (f *Flattener) Place(path []byte) (Place, error) {
	if place, known := f.places[string(path)]; known {
		return place, nil
	}
	b, name := f.builder, cell.Clean(cell.View(path))
	if place, known := f.places[name]; known {
		return place, nil
	}
	place := Place{own: none, alias: int32(b.features.Find(name, b.Trained.Twins)), index: none}
	f.hasAliases = f.hasAliases || place.alias != none
	if b.Indexed && place.alias == none && name != "" && cell.LeadingDigits(name) == len(name) {
		if index, err := strconv.Atoi(name); err == nil && index <= cell.MaxSparseIndex {
			place.index = int32(index)
		}
		return place, nil
	}
	isOwnColumn := b.isNamed(name) || !b.OnlyFeatures && place.alias == none
	if !isOwnColumn {
		return place, nil
	}
	name = string([]byte(name))
	place.own = f.addColumn(name)
	f.places[name] = place
	if len(f.places) > MaxColumns {
		return place, ErrWide
	}
	return place, nil
}

// Add takes the place of the next value.
func (f *Flattener) Add(p Place) { f.values = append(f.values, p) }

// Restart forgets the values of the record under way.
func (f *Flattener) Restart() { f.start = int32(len(f.values)) }

// End ends the record on a line, counted from the batch's first. With an error, the line is a bad one.
func (f *Flattener) End(line int, err error) {
	if f.hasAliases && !f.LastWins {
		f.dropShadowedAliases(f.values[f.start:])
	}
	f.records = append(f.records, flatRecord{start: f.start, end: int32(len(f.values)), line: int32(line), err: err})
	f.Restart()
}

// dropShadowedAliases lets a key of exactly a feature's name overrule any other.
func (f *Flattener) dropShadowedAliases(places []Place) {
	features := len(f.builder.Features)
	f.present = slices.Grow(f.present[:0], features)[:features]
	clear(f.present)
	for _, p := range places {
		if uint(p.own) < uint(features) {
			f.present[p.own] = true
		}
	}
	for k, p := range places {
		if p.alias != none && f.present[p.alias] {
			places[k].alias = none
		}
	}
}

// HasClash reports whether two values of the record under way go to one column, so that their order matters.
func (f *Flattener) HasClash() bool {
	f.present = slices.Grow(f.present[:0], len(f.columns))[:len(f.columns)]
	clear(f.present)
	for _, p := range f.values[f.start:] {
		for _, c := range [...]int32{p.own, p.alias} {
			if c == none {
				continue
			}
			if f.present[c] {
				return true
			}
			f.present[c] = true
		}
	}
	return false
}

// Records counts the records and bad lines so far.
func (f *Flattener) Records() int { return len(f.records) }

// Values gives the values of a batch to Fill.
type Values interface {
	// Put passes a value, counted in the order of Add, through a sink.
	Put(k *Sink, row, value int) (cell.Cell, error)
}

// Fill sets the batch's cells. quick has for each value the cell that IsSmall, where that is known to be right for
// a plain column, or else kernel.NotDecimal.
func (f *Flattener) Fill(quick []uint32, values Values) error {
	b := f.builder
	batch, sinks := b.batch, b.Sinks()
	if err := CheckSpread(len(f.records)*len(sinks), batch.Bytes); err != nil {
		return err
	}
	cells := b.Allocate(len(f.records))
	if b.Indexed {
		batch.Sparse.Offsets = append(batch.Sparse.Offsets[:0], 0)
		batch.Sparse.Truncate(0)
	}
	row := 0
	for _, record := range f.records {
		column, err := "", record.err
		if err == nil {
			column, err = f.fillRow(cells[row*len(sinks):][:len(sinks)], row, &record, quick, values)
		}
		if err != nil {
			b.BadLine(int(record.line), column, err)
			continue
		}
		b.AddLine(int(record.line))
		row++
	}
	batch.Rows, batch.Cells = row, cells[:row*len(sinks)]
	return nil
}

func (f *Flattener) fillRow(out []cell.Cell, row int, r *flatRecord, quick []uint32, values Values) (column string, err error) {
	for c := range out {
		out[c] = cell.Missing
	}
	for value := int(r.start); value < int(r.end); value++ {
		p, c := f.values[value], cell.Cell(quick[value])
		if p.own != none && p.alias == none && c.IsSmall() && f.columns[p.own].isPlain {
			out[p.own] = c
			continue
		}
		for _, target := range [...]int32{p.own, p.alias} {
			if target == none {
				continue
			}
			f.columns[target].usedSink = true
			sink := f.builder.sinks[target]
			out[target], err = values.Put(sink, row, value)
			if err != nil {
				return sink.Name, err
			}
		}
	}
	if f.builder.Indexed {
		return f.fillIndexed(r, values)
	}
	return "", nil
}

func (f *Flattener) fillIndexed(r *flatRecord, values Values) (column string, err error) {
	sparse := &f.builder.batch.Sparse
	start := len(sparse.Index)
	for value := int(r.start); value < int(r.end); value++ {
		index := f.values[value].index
		if index == none {
			continue
		}
		c, err := values.Put(&f.indexSink, 0, value)
		v := f.indexSink.pool.Value(c)
		if err == nil && math.IsNaN(v.Float()) && v.Kind != cell.None {
			err = NotNumber(v)
		}
		if err != nil {
			sparse.Truncate(start)
			return strconv.Itoa(int(index)), err
		}
		sparse.Index = append(sparse.Index, index)
		sparse.Value = append(sparse.Value, float32(v.Float()))
	}
	if err := sparse.EndRow(); err != nil {
		return "", BadRecord("%w", err)
	}
	return "", nil
}

// NotNumber is the error for text where training had numbers.
func NotNumber(v cell.Value) error {
	return BadRecord("%.40q is not a number; give a number, or no value", v.String())
}

// Slow is the quick cell of a value that must go through its sink.
const Slow = kernel.NotDecimal
