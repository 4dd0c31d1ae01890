package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/timefmt-go"
)

// Sink turns the values of one column into cells.
type Sink struct {
	spelling
	plan
	seen    dictionary
	texts   []string
	stamps  *stamps
	dates   dateMemo
	arena   strings.Builder // holds the texts, to save an allocation for each
	kept    []string
	wide    []float64
	repairs Repairs
	fault   *cellFault
	wasTime bool // the last text was a time, so the next is unlikely to be a repeat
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

func setAt[T any](list []T, i int, value, filler T) []T {
	for len(list) <= i {
		list = append(list, filler)
	}
	list[i] = value
	return list
}

func (k *Sink) stamp(row int, s stamp) {
	if k.stamps == nil {
		k.stamps = &stamps{at: make([]int64, 0, 256)}
	}
	k.stamps.set(row, s)
}

// Instant takes a value that its format declares to be a time.
func (k *Sink) Instant(row int, at int64) Cell {
	if k.stamp(row, stamp{at, at, sureHour}); k.verbatim {
		k.kept = setAt(k.kept, row, FormatTime(at), "")
	}
	return Instant
}

// Integer is number for a value that float64 may not hold exactly.
func (k *Sink) Integer(row int, n int64) Cell {
	if k.verbatim || k.epoch && n >= 1e8 {
		return k.Parse(row, strconv.FormatInt(n, 10))
	}
	return k.Number(row, float64(n), 64)
}

// Number takes a value that its format declares to be a number.
func (k *Sink) Number(row int, x float64, bitSize int) Cell {
	if k.verbatim || k.forced || k.epoch && x >= 1e8 {
		return k.Parse(row, strconv.FormatFloat(x, 'f', -1, bitSize))
	}
	if k.isWide {
		k.wide = setAt(k.wide, row, x, math.NaN())
	}
	if math.Abs(x) > math.MaxFloat32 {
		k.repairs[Infinite]++
	}
	return Number(x)
}

// TakesNumbers reports whether PutNumbers may stand in for Number and Integer.
func (k *Sink) TakesNumbers() bool { return k.plain && !k.epoch }

// PutNumbers is Number for a run of values.
func PutNumbers[T int32 | int64 | float32 | float64](k *Sink, cells []Cell, values []T) {
	const exponent = 0x7f800000
	for i, x := range values[:len(cells)] {
		if cells[i] = Cell(math.Float32bits(float32(float64(x)) + 0)); cells[i]&exponent == exponent {
			cells[i] = k.Number(i, float64(x), 64)
		}
	}
}

// Parse takes a value as its file spells it, and keeps no reference to it.
func (k *Sink) Parse(row int, text string) Cell {
	if !k.plain || k.wasTime || k.epoch {
		m, _ := k.interpret(row, text, true)
		k.repairs[m.repair]++
		return m.cell
	}
	return k.lookUp(row, keyOf(text), text)
}

// lookUp is parse for a plain column, with the text's key at hand.
func (k *Sink) lookUp(row int, key uint64, text string) Cell {
	if k.seen.slots == nil {
		k.seen.reserve()
	}
	slot := k.seen.find(key, text)
	m := slot.meaning
	if slot.key == 0 {
		var remember bool
		if m, remember = k.interpret(row, text, false); remember {
			k.seen.fill(slot, key, text, m)
		}
	}
	k.repairs[m.repair]++
	return m.cell
}

// interpret finds what a text means, and whether it would mean the same in any row.
// If unsought is set, the caller has not looked in the dictionary.
func (k *Sink) interpret(row int, raw string, unsought bool) (m meaning, anyRow bool) {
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
	if s, ok := k.dates.parse(text); ok && (k.timeFormat == "" || !k.forced) {
		k.stamp(row, s)
		k.wasTime = true
		return meaning{cell: Instant}, false
	}
	k.wasTime = false
	if r := readValue(text, k.mark); r.isValue {
		return meaning{k.value(row, text, r), uint8(r.repair)}, !k.epoch || len(text) < longText
	}

	if unsought {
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
	if k.arena.Cap()-k.arena.Len() < len(clean) {
		size := min(4*k.arena.Cap()+32, 4<<10)
		k.arena = strings.Builder{}
		k.arena.Grow(max(size, len(clean)))
	}
	k.arena.WriteString(clean)
	k.texts = append(k.texts, k.arena.String()[k.arena.Len()-len(clean):])
	return meaning{TextCell(len(k.texts) - 1), uint8(repair)}, true
}

func (k *Sink) value(row int, text string, r reading) Cell {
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

// Repeatable reports whether the values so far would give the same cells, and count for nothing more, in any row.
func (k *Sink) Repeatable() bool {
	return k.plain && k.stamps == nil && k.repairs[Infinite]+k.repairs[NotUTF8] == 0
}

// needsText reports whether a plain decimal of this length must go through parse all the same.
func (k *Sink) needsText(length int) bool { return !k.plain || k.epoch && length > longText }

// parseAt is parse for text[start:end], where slack bytes follow.
func (k *Sink) parseAt(row int, text []byte, start, end int) Cell {
	if n := end - start; n < longText && k.plain {
		return k.lookUp(row, shortKey(binary.LittleEndian.Uint64(text[start:start+8]), n), View(text[start:end]))
	}
	return k.Parse(row, View(text[start:end]))
}
