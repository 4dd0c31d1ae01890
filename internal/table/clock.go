package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"example.com/rarebit/internal/spill"
)

// stamps holds the times of one column, for the rows of a block or a table.
type stamps struct {
	at      []int64
	swapped []int64 // with the month first; nil if no date left the order open
	traits  trait
}

func noTimes(n int) []int64 { return slices.Repeat([]int64{NoTime}, n) }

func (s *stamps) set(row int, t stamp) {
	for len(s.at) <= row {
		s.at = append(s.at, NoTime)
	}
	if s.at[row], s.traits = t.at, s.traits|t.traits; s.traits&dayMonth != 0 {
		s.swapped = append(s.swapped, s.at[min(len(s.swapped), row+1):row+1]...)
		s.swapped[row] = t.swapped
	}
}

// Clock is a column read as one time line.
type Clock struct {
	Times    []int64 // for each record; NoTime where there is none
	Relative bool    // the values are plain numbers, which order the records but give no dates
	Note     string  // what was assumed or repaired
	Habits   Habits
}

// Habits is what was settled on how a clock is spelled. With it, a few of the records are read as all were.
type Habits trait

// Timed counts those of the first rows, which are whole files, for which column c holds a date, and tells whether any have a time of day.
func (t *Table) Timed(c, rows int) (dates int, withHour bool) {
	for k, b := range t.blocks {
		if s := b.stamps[c]; s != nil && t.starts[k] < rows && s.traits&(timeOnly|relative) == 0 {
			withHour = withHour || s.traits&dateOnly == 0
			for _, at := range s.at {
				if at != NoTime {
					dates++
				}
			}
		}
	}
	return dates, withHour
}

func (t *Table) gatherStamps(c int, known trait) stamps {
	all := stamps{at: spill.MustMake[int64](t.Space, t.Rows), traits: known}
	for k, b := range t.blocks {
		times := all.at[t.starts[k]:t.starts[k+1]]
		if s := b.stamps[c]; s != nil {
			times, all.traits = times[copy(times, s.at):], all.traits|s.traits
		}
		for i := range times {
			times[i] = NoTime
		}
		t.Space.Trim()
	}
	if all.traits&dayMonth != 0 {
		all.swapped = append(spill.MustMake[int64](t.Space, t.Rows)[:0], all.at...)
		for k, b := range t.blocks {
			if s := b.stamps[c]; s != nil {
				copy(all.swapped[t.starts[k]:], s.swapped)
			}
		}
	}
	return all
}

// Clock settles how column c is to be read, from all its values and any habits that are known.
// It refuses where an order would be a guess.
func (t *Table) Clock(c int, known Habits) (*Clock, error) {
	s := t.gatherStamps(c, trait(known))
	clock := &Clock{Times: s.at, Relative: s.traits&relative != 0}
	var err error
	switch {
	case s.traits == 0 && !slices.ContainsFunc(s.at, func(at int64) bool { return at != NoTime }):
		err = t.countFrom(c, clock)
	case s.traits&timeOnly != 0:
		err = errors.New("it has times of day but no dates; name a column that has dates with --time")
	case s.traits&roundedEpoch != 0:
		err = errors.New("its epoch times were rounded to a few digits, as a spreadsheet does, so their order is lost; export them whole")
	case s.traits&dayMonth != 0:
		if clock.Note, err = s.settleOrder(); s.traits&notDayFirst != 0 {
			clock.Times = s.swapped
		}
	case s.traits&noYear != 0:
		clock.Note, err = "its dates have no year, and are taken to lie in one", s.checkOneYear()
	case s.traits&shortEpoch != 0:
		clock.Note = "some epoch times have lost digits, so all are cut to whole seconds"
		for i, at := range s.at {
			if at != NoTime {
				s.at[i] = at - at%1e9
			}
		}
	}
	if clock.Habits = Habits(s.traits); err == nil && s.traits&dateOnly != 0 && s.traits&(bareHour|sureHour) == 0 {
		s.traits |= t.addTimeOfDay(clock)
	}
	if err == nil && known == 0 && s.traits&(bareHour|sureHour) == bareHour && looksTwelveHour(clock.Times, s.traits&dayMonth != 0) {
		err = errors.New("its hours run from 1 to 12 with no AM or PM, so afternoons would sort before mornings; add AM and PM, or state a 24-hour clock with --time-format and %H")
	}
	if err != nil {
		return nil, fmt.Errorf("column %q: %w; or do without a clock, with --time none", t.Columns[c].Name, err)
	}
	return clock, nil
}

// countFrom makes a clock of a column of plain numbers, taken as seconds from an unknown start.
func (t *Table) countFrom(c int, clock *Clock) error {
	cells := t.Cells(c)
	for i, cell := range cells {
		if x := float64(cell.Float()); math.Abs(x) < 9e9 {
			clock.Times[i], clock.Relative = int64(x*1e9), true
		}
	}
	if !clock.Relative {
		return fmt.Errorf("%q is not a time in a known spelling; give --time-format, such as '%%d.%%m.%%Y %%H:%%M'", cells[0].Spell(t.Columns[c].Texts))
	}
	return nil
}

// addTimeOfDay completes dates from the first column that holds only times of day.
func (t *Table) addTimeOfDay(clock *Clock) trait {
	for c, column := range t.Columns {
		if s := t.blocks[0].stamps[c]; s != nil && s.traits&timeOnly != 0 {
			hours := t.gatherStamps(c, 0)
			for i, at := range hours.at {
				if at != NoTime && clock.Times[i] != NoTime {
					clock.Times[i] += at
				}
			}
			clock.Note = cmp.Or(clock.Note, fmt.Sprintf("the time of day comes from column %q", column.Name))
			return hours.traits
		}
	}
	return 0
}

// Span returns the first and last of the times that are present.
func Span(times []int64) (first, last int64) {
	first, last = NoTime, NoTime
	for _, at := range times {
		if at != NoTime && (first == NoTime || at < first) {
			first = at
		}
		last = max(last, at)
	}
	return first, last
}

func (s *stamps) checkOneYear() error {
	if first, last := Span(s.at); time.Duration(last-first) > 183*24*time.Hour {
		return errors.New("its dates have no year and may cross New Year; add the year")
	}
	return nil
}

// settleOrder chooses between day/month and month/day, and adds the choice to the traits.
func (s *stamps) settleOrder() (note string, err error) {
	const remedy = "give --time-format, such as '%d/%m/%Y %H:%M'"
	switch s.traits & (notDayFirst | notMonthFirst) {
	case notMonthFirst, notDayFirst:
		return "", nil
	case notDayFirst | notMonthFirst:
		return "", errors.New("some dates have the day first and others the month; spell them one way")
	}
	var days [][2]int64
	seen := map[[2]int64]bool{}
	for i, at := range s.at {
		if day := [2]int64{at / int64(24*time.Hour), s.swapped[i] / int64(24*time.Hour)}; at != NoTime && !seen[day] {
			seen[day], days = true, append(days, day)
		}
	}
	slices.SortFunc(days, func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	if !slices.IsSortedFunc(days, func(a, b [2]int64) int { return cmp.Compare(a[1], b[1]) }) {
		return "", fmt.Errorf("its dates fit both day/month and month/day, which order the records differently; %s", remedy)
	}
	if first, last := days[0], days[len(days)-1]; last[1]-first[1] < last[0]-first[0] {
		s.traits |= notDayFirst
		return "day/month and month/day give one order; month/day is taken, which spans less time", nil
	}
	s.traits |= notMonthFirst
	return "day/month and month/day give one order; day/month is taken", nil
}

// looksTwelveHour reports whether the hours are those of a 12-hour clock that passes noon: none is 0 or
// above 12, and the records step from 12 to 1 within a day, or early and late hours have a gap between them.
func looksTwelveHour(times []int64, slashed bool) bool {
	const early, late, enoughForAGap = 0b1111110, 0b1111100000000, 50
	var hours uint32
	wraps, previous := false, int64(NoTime)
	for _, at := range times {
		if at < 0 {
			continue
		}
		hour := at / int64(time.Hour)
		hours |= 1 << (hour % 24)
		wraps, previous = wraps || hour%24 == 1 && previous == hour+11, hour
	}
	run := hours >> bits.TrailingZeros32(hours)
	hasGap := run&(run+1) != 0 && (slashed || len(times) >= enoughForAGap)
	return hours&^0b1111111111110 == 0 && hours&early != 0 && hours&late != 0 && (wraps || hasGap)
}
