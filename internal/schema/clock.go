package schema

import (
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/clock"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/known"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/sample"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/store"
)

// Clock is a column read as one time line.
type Clock struct {
	Column      int
	HoursColumn int // has the time of day, if Column has only dates; else −1
	Style       clock.Style
	Times       []int64 // for each record; clock.NoTime where there is none
}

// HasDates is false for plain numbers, which only order the records.
func (c *Clock) HasDates() bool { return c.Style.Unit != clock.Count }

// ReadClock reads the column that the options name, or else finds it in the first pooled inputs. It may find none.
func ReadClock(t *store.Table, pooled int, o *Options) (*Clock, error) {
	c, isOpen, err := roleColumn(t, "Time", o.Time, o.earlier().Time)
	if err != nil || c < 0 && !isOpen || isOpen && o.Earlier != nil && o.Earlier.Time == "" {
		return nil, err
	}
	_, rows := t.RowsOf(0, pooled)
	surveys := surveySample(t, rows)
	if isOpen {
		c = findClock(t, surveys, rows)
	}
	if c < 0 {
		return nil, nil
	}
	hours := slices.IndexFunc(surveys, func(s sampleSurvey) bool { return s.IsTimeOfDay() })
	return readClock(t, c, hours, o)
}

// sampleSurvey is what a few records show of a column.
type sampleSurvey struct {
	clock.Survey
	dated, records int
}

func surveySample(t *store.Table, rows int) []sampleSurvey {
	const enough = 1000
	columns := t.Gather(sample.Rows(rows, min(enough, t.SampleSize())))
	surveys := make([]sampleSurvey, len(columns))
	for c, column := range columns {
		field := t.Fields[c]
		epochs := field.Declared == cell.AsTime || known.Column(field.Name).MayBeClock()
		for k, raw := range column.Cells {
			if epochs || !raw.IsInline() {
				surveys[c].Add(column.Value(k))
			}
		}
		surveys[c].dated = surveys[c].Dated(epochs)
		surveys[c].records = len(column.Cells)
	}
	return surveys
}

// findClock returns the column that dates the first rows, or −1. Of several, it takes one that dates
// every record, has times of day, and marks a start rather than an end.
func findClock(t *store.Table, surveys []sampleSurvey, rows int) int {
	var candidates []int
	for c, s := range surveys {
		if 10*s.dated >= 9*s.records || 2*s.dated >= s.records && known.Column(t.Fields[c].Name).IsClock() {
			candidates = append(candidates, c)
		}
	}
	if candidates == nil { // a column that can only be a clock, though it holds no dates that we know
		return slices.IndexFunc(t.Fields, func(f cell.Field) bool { return known.Column(f.Name).IsOnlyClock() })
	}
	best, bestMerit := -1, -1
	for _, c := range candidates {
		name := known.Column(t.Fields[c].Name)
		complete := surveys[c].dated == surveys[c].records && (len(candidates) == 1 || !t.HasGap(c, rows))
		merit := 0
		for _, good := range []bool{complete, surveys[c].HasHours(), !name.IsEnd(), name.IsClock()} {
			merit *= 2
			if good {
				merit++
			}
		}
		if merit > bestMerit {
			best, bestMerit = c, merit
		}
	}
	return best
}

// readClock settles the style of column c from all its values, and then reads each. hours is a column of times of day, or −1.
func readClock(t *store.Table, c, hours int, o *Options) (*Clock, error) {
	column, err := t.CopyColumn(c)
	if err != nil {
		return nil, err
	}
	defer column.Free()
	survey := surveyColumn(t, column)
	read := &Clock{Column: c, HoursColumn: -1}
	read.Style, err = o.settle(survey)
	if err != nil {
		return nil, clockError(t.Fields[c].Name, err)
	}
	read.Times, err = spill.Make[int64](t.Space, t.Rows)
	if err != nil {
		return nil, err
	}
	column.Each(func(_ int, part cell.Column, first int) {
		r := clock.Reader{Style: read.Style}
		for k := range part.Cells {
			read.Times[first+k] = r.Time(part.Value(k))
		}
	})
	if !survey.HasHours() && hours >= 0 {
		read.HoursColumn = hours
		if err := read.addHours(t, survey); err != nil {
			return nil, err
		}
	}
	if err := survey.CheckHours(read.Times); err != nil && o.ClockStyle == nil {
		return nil, clockError(t.Fields[c].Name, err)
	}
	return read, nil
}

func clockError(column string, err error) error {
	return fault.InColumn(column, fault.Of(fault.ErrClock, "%w; or do without a clock, with {Time=none}", err))
}

func (o *Options) settle(survey *clock.Survey) (clock.Style, error) {
	if o.ClockStyle != nil {
		return *o.ClockStyle, nil
	}
	return survey.Settle(o.earlier().Clock, o.Time != "")
}

func surveyColumn(t *store.Table, column *store.ColumnCopy) *clock.Survey {
	surveys := make([]*clock.Survey, parallel.Threads(t.Threads))
	for worker := range surveys {
		surveys[worker] = new(clock.Survey)
	}
	column.Each(func(worker int, part cell.Column, _ int) {
		for k := range part.Cells {
			surveys[worker].Add(part.Value(k))
		}
	})
	for _, other := range surveys[1:] {
		surveys[0].Join(other)
	}
	return surveys[0]
}

// addHours completes the dates, and adds what the times of day show to the survey.
func (c *Clock) addHours(t *store.Table, survey *clock.Survey) error {
	hours, err := t.CopyColumn(c.HoursColumn)
	if err != nil {
		return err
	}
	defer hours.Free()
	survey.Join(surveyColumn(t, hours))
	hours.Each(func(_ int, part cell.Column, first int) {
		var r clock.Reader
		for k := range part.Cells {
			at, hour := &c.Times[first+k], r.Time(part.Value(k))
			if *at != clock.NoTime && hour != clock.NoTime {
				*at += hour
			}
		}
	})
	return nil
}
