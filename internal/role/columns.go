package role

import (
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Type is what a column holds.
type Type string

// The types.
const (
	Number   Type = "number"
	Category Type = "category"
	Time     Type = "time"
	Empty    Type = "empty"
)

// The roles that a column can have.
const (
	Feature = "feature"
	Label   = "label"
	Family  = "family"
	Clock   = "time"
	Weight  = "weight"
	Dropped = "dropped"
)

// Column is the decision on one column.
type Column struct {
	Name   string `json:"name"`
	Type   Type   `json:"type"`
	Role   string `json:"role"`
	Reason string `json:"reason,omitempty"` // why it is dropped
	// Strays counts the cells of a number column that are text. They are read as missing.
	Strays int `json:"strays,omitempty"`
}

// Evidence is what the decisions rest on. To keep later records from steering a model, it covers the
// training records alone.
type Evidence struct {
	Table    *table.Table
	Rows     []int32
	Profiles []table.Profile
	Classes  []Class // of every record of the table; may be nil
	Times    []int64 // likewise

	Roles     map[int]string // the columns that have a role already
	Use, Drop []int
}

// Columns gives each column a type and a role.
func (e *Evidence) Columns() []Column {
	columns, sampled := make([]Column, len(e.Table.Columns)), e.Table.SampleRows(e.Rows)
	for c, source := range e.Table.Columns {
		column := &columns[c]
		column.Name, column.Role = source.Name, Feature
		column.Type, column.Strays = typeOf(source, &e.Profiles[c])
		switch {
		case e.Roles[c] != "":
			if column.Role = e.Roles[c]; column.Role == Clock {
				column.Type = Time
			}
		case slices.Contains(e.Drop, c):
			column.Reason = "named by --drop"
		case slices.Contains(e.Use, c):
			if !e.Profiles[c].Varies || column.Type == Time {
				column.Reason = "named by --use, but it is constant or holds dates"
			}
		default:
			column.Reason = e.objection(c, column.Type, sampled)
		}
		if column.Reason != "" {
			column.Role = Dropped
		}
	}
	return columns
}

func typeOf(column *table.Column, p *table.Profile) (t Type, strays int) {
	words, truths := 0, 0
	for _, cell := range p.Sample[:len(p.Sample)*min(p.Texts, 1)] {
		if code := cell.Code(); code >= 0 || cell == table.OtherText {
			if words++; code >= 0 && len(column.Texts[code]) <= len("yes") {
				if _, ok := table.Truth(column.Texts[code]); ok {
					truths++
				}
			}
		}
	}
	strays = p.Texts - p.Texts*truths/max(words, 1) + p.Instants
	switch present := p.Numbers + p.Texts + p.Instants; {
	case present == 0:
		return Empty, 0
	case 2*p.Instants > present || column.Kind == table.Time:
		return Time, 0
	case column.Kind == table.Category || column.Kind == table.Address || 5*strays > present,
		(namesPort(column.Name) || namesCode(column.Name)) && !slices.ContainsFunc(p.Sample, isFraction):
		return Category, 0
	}
	return Number, strays
}

func isFraction(cell table.Cell) bool {
	x := float64(cell.Float())
	return x-math.Floor(x) > 0
}

// objection says why a column should be no feature, or returns "".
func (e *Evidence) objection(c int, t Type, sampled []int32) string {
	column, p := e.Table.Columns[c], &e.Profiles[c]
	switch {
	case namesLabel(column.Name) || e.isSecondLabel(c):
		return "a second label"
	case namesIdentifier(column.Name):
		return "an identifier"
	case t == Time || namesCalendar(column.Name) || t == Number && isEpoch(p):
		return "a clock"
	case column.Kind == table.Address || namesAddress(column.Name) || t == Category && mostlyAddresses(p.Sample, column.Texts):
		return "an address"
	case namesSourcePort(column.Name):
		return "a source port"
	case t == Empty:
		return "empty in training"
	case !p.Varies:
		return "constant in training"
	case t == Category && p.Texts > p.Numbers && mostlyDistinct(p.Sample):
		return "an identifier: most records have a value of their own"
	case t == Number && e.Times != nil && risesWith(p.Sample, func(k int) float64 { return float64(e.Times[sampled[k]] - e.Times[sampled[0]]) }):
		return "a clock: it rises with time"
	case t == Number && (risesWith(p.Sample, func(k int) float64 { return float64(sampled[k]) }) || isNumbering(p, len(e.Rows))):
		return "a row number or a clock: it counts the records"
	}
	return ""
}

func (e *Evidence) isSecondLabel(c int) bool {
	column := e.Table.Columns[c]
	if e.Classes == nil || !mayNameLabel(column.Name) && !holds(e.Table, c, saysNormal) {
		return false
	}
	cells, classes := spill.MustMake[table.Cell](e.Table.Space, len(e.Rows)), spill.MustMake[Class](e.Table.Space, len(e.Rows))
	defer spill.Free(e.Table.Space, cells)
	defer spill.Free(e.Table.Space, classes)
	all, saidNormal := e.Table.Cells(c), false
	for k, i := range e.Rows {
		cells[k], classes[k] = all[i], e.Classes[i]
	}
	if k := slices.Index(classes, Normal); k >= 0 && cells[k].Code() >= 0 {
		saidNormal = saysNormal(canonical(column.Texts[cells[k].Code()]))
	}
	// A "type" is often an honest feature that few attacks change, so it must mark most of them.
	return (saidNormal || mayNameLabel(column.Name)) && !namesCode(column.Name) && followsLabel(cells, classes, !saidNormal && !table.HasWord(column.Name, "category attempted"))
}

// isEpoch reports whether all numbers are times from 2000 to 2040 within a few years, in one unit.
func isEpoch(p *table.Profile) bool {
	for unit := float32(1); unit < 1e10; unit *= 1000 {
		if p.Min <= p.Max && p.Min > 0.94e9*unit && p.Max < 2.2e9*unit && p.Max < 1.1*p.Min {
			return true
		}
	}
	return false
}

var macAddress = regexp.MustCompile(`(?i)^([0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2})$`)

func mostlyAddresses(sample []table.Cell, texts []string) bool {
	const enough = 100
	addresses, others := 0, 0
	for k := 0; k < len(sample); k += len(sample)/enough + 1 {
		if code := sample[k].Code(); code >= 0 {
			first, _, _ := strings.Cut(texts[code], ",")
			_, notIP := netip.ParseAddr(first)
			_, notSocket := netip.ParseAddrPort(first)
			if notIP == nil || notSocket == nil || macAddress.MatchString(first) {
				addresses++
			} else {
				others++
			}
		}
	}
	return addresses > others
}

func mostlyDistinct(sample []table.Cell) bool {
	const enough = 30
	present, distinct := 0, 0
	for _, count := range table.Tally(sample) {
		switch count.Cell {
		case table.Missing:
		case table.OtherText:
			present, distinct = present+count.Count, distinct+count.Count
		default:
			present, distinct = present+count.Count, distinct+1
		}
	}
	return present >= enough && 10*distinct > 7*present
}

// risesWith reports whether the numbers are all but a straight line in x.
func risesWith(sample []table.Cell, x func(k int) float64) bool {
	const enough, most, line = 20, 1000, 0.999
	var n, sx, sy, sxx, syy, sxy float64
	origin := math.NaN()
	for k := 0; k < len(sample); k += len(sample)/most + 1 {
		if y := float64(sample[k].Float()); y-y == 0 {
			if n == 0 {
				origin = y
			}
			x, y := x(k), y-origin
			n, sx, sy, sxx, syy, sxy = n+1, sx+x, sy+y, sxx+x*x, syy+y*y, sxy+x*y
		}
	}
	return n >= enough && n*sxy-sx*sy > line*math.Sqrt((n*sxx-sx*sx)*(n*syy-sy*sy)) && syy > 0 && sxx > 0 && len(table.Tally(table.Spread(sample, most))) >= enough
}

// isNumbering reports whether the numbers are whole, all different, and too close together for that to be chance.
func isNumbering(p *table.Profile, rows int) bool {
	const enough = 100
	return p.Numbers == rows && rows >= enough && p.Max-p.Min >= float32(rows-1) && p.Max-p.Min < 3*float32(rows) &&
		!slices.ContainsFunc(p.Sample, isFraction) && len(table.Tally(p.Sample)) == len(p.Sample)
}

// Identity returns the columns by which records count as duplicates before features are chosen:
// all that may be features by their names and a glance at their cells.
func Identity(t *table.Table, rows []int32, roles map[int]string, drop []int) []int {
	var columns []int
	for c, sample := range t.Gather(table.Spread(rows, 1000)) {
		name, texts := t.Columns[c].Name, t.Columns[c].Texts
		if roles[c] == "" && !slices.Contains(drop, c) && !namesLabel(name) && !namesIdentifier(name) && !namesCalendar(name) && !namesAddress(name) &&
			!namesSourcePort(name) && !mostlyAddresses(sample, texts) && !slices.Contains(sample, table.Instant) && (len(texts) == 0 || !mostlyDistinct(sample)) &&
			!risesWith(sample, func(k int) float64 { return float64(k) }) {
			columns = append(columns, c)
		}
	}
	return columns
}
