package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// csv is delimited text, whose separator, decimal mark and header are found from its first lines.
type csv struct {
	delimited
	preamble int // bytes to skip before the first record
}

func (c *csv) cut(text []byte, final bool) (int, chunkParser, error) {
	if n := c.preamble; n > 0 {
		c.preamble = 0
		return n, nil, nil
	}
	return c.quotes.wholeRecords(text, c.separator, final), c.parse, nil
}

// sample is the first records of a file, split by one separator.
type sample struct {
	separator byte
	records   [][]string
	starts    []int
	width     int     // the commonest number of cells
	agreement float64 // the share of the records that have it
}

func filled(record []string) (count int) {
	for _, cell := range record {
		if cell != "" {
			count++
		}
	}
	return count
}

func takeSample(text []byte, separator byte) sample {
	const sampleRecords = 200
	s, d := sample{separator: separator}, delimited{separator: separator, quotes: doubleQuotes}
	if bytes.IndexByte(text, separator) < 0 && separator != ',' {
		return s
	}
	s.records, s.starts = d.split(text, sampleRecords)
	votes, total := map[int]int{}, 0
	for _, record := range s.records {
		if filled(record) > 0 {
			votes[len(record)]++
			total++
		}
	}
	for width, count := range votes {
		if cmp.Or(cmp.Compare(min(width, 2), min(s.width, 2)), cmp.Compare(count, votes[s.width]), cmp.Compare(width, s.width)) > 0 {
			s.width, s.agreement = width, float64(count)/float64(total)
		}
	}
	return s
}

// bestSample tries each separator, and takes the one that splits the most lines alike.
// A comma comes last, as it may be a decimal mark or lie within text.
func bestSample(text []byte) sample {
	var best sample
	merit := func(s sample) float64 {
		if s.width < 2 {
			return float64(s.width) / 10
		}
		return s.agreement + min(float64(s.width), 3)/100
	}
	for _, separator := range []byte("\t;|,") {
		if s := takeSample(text, separator); merit(s) > merit(best) || merit(s) == merit(best) && s.width > 2*best.width {
			best = s
		}
	}
	if best.width == 1 {
		if s := takeSample(text, ' '); s.width > 2 && s.agreement > 0.9 {
			return s
		}
	}
	return best
}

// isHeader reports whether record i holds names, judging by the records below it.
func (s *sample) isHeader(i int) bool {
	names, values, recurs := s.compare(i)
	return names > values || values == 0 && recurs == 0
}

func (s *sample) namesOverValues(i int) int {
	names, _, _ := s.compare(i)
	return names
}

// compare counts the cells of record i that are words above values, values, and words that come again below.
func (s *sample) compare(i int) (namesOverValues, values, recurs int) {
	record := s.records[i]
	for c, cell := range record {
		below, valuesBelow, again := 0, 0, false
		for _, other := range s.records[i+1:] {
			if r := readValue(cellAt(other, c), Point); len(other) >= len(record) && (!r.isValue || r.value == r.value) && !slices.Equal(other, record) {
				below, again = below+1, again || other[c] == cell
				if isValue(other[c]) {
					valuesBelow++
				}
			}
			if below == 20 {
				break
			}
		}
		switch {
		case readValue(cell, Point).isValue && !isValue(cell):
		case len(record) > 2 && (cell == strconv.Itoa(c) || c > 0 && record[0] == "" && cell == strconv.Itoa(c-1)): // pandas numbers unnamed columns
			namesOverValues += min(c/2, 1)
		case isValue(cell):
			values++
		case 2*valuesBelow > below:
			namesOverValues++
		case again:
			recurs++
		}
	}
	return namesOverValues, values, recurs
}

func cellAt(record []string, c int) string {
	if c < len(record) {
		return record[c]
	}
	return ""
}

// findHeader returns the record that holds the names, or −1. Lines above it are a title.
func (s *sample) findHeader(known []string) int {
	for i, record := range s.records {
		if filled(record) == 0 {
			continue
		}
		matches := 0
		for _, cell := range record[:min(len(record), 50)] {
			if !isValue(cell) && named(known, Key(cell)) {
				matches++
			}
		}
		next := i + slices.IndexFunc(s.records[i:], func(r []string) bool { return len(r) == s.width })
		trailing := len(record) < s.width && next > i && filled(s.records[next][len(record):]) == 0 && 2*len(record) > s.width // records end in a separator
		switch {
		case 2*matches > min(filled(record), 50) && (matches > 1 || len(record) == 1):
			return i
		case 2*filled(record) <= s.width && !slices.ContainsFunc(record, isValue):
		case len(record) >= s.width || trailing || !slices.ContainsFunc(record, isValue) && 2*len(record) > s.width+1:
			if s.isHeader(i) {
				return i
			}
			if 2*filled(record) > s.width || i+1 == len(s.records) {
				return -1
			}
		}
	}
	return -1
}

var (
	pointDecimal = regexp.MustCompile(`^[-+]?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+|\d{1,3}(,\d{3})+\.\d+)([eE][-+]?\d+)?$`)
	commaDecimal = regexp.MustCompile(`^[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|\d{1,3}([. \x{a0}\x{202f}]\d{3})+,\d+)([eE][-+]?\d+)?$`)
)

// findMark looks for numbers that can be read only one way.
func (s *sample) findMark() Mark {
	const decisive = 20
	lead := 0
	for _, record := range s.records {
		for _, cell := range record {
			if strings.Contains(cell, ".") && pointDecimal.MatchString(cell) {
				lead++
			} else if strings.Contains(cell, ",") && commaDecimal.MatchString(cell) {
				lead--
			}
		}
		if max(lead, -lead) >= decisive {
			break
		}
	}
	switch {
	case lead > 0:
		return Point
	case lead < 0:
		return Comma
	case s.separator == ';':
		return unknownMark
	}
	return probablyPoint
}

// newCSV returns nil if it needs more text. A live stream cannot wait for a full sample, so there it
// decides once it has a record under the header, or one that fits the expected columns.
func (o *opener) newCSV(source *Source, text []byte, final bool) (textFormat, error) {
	if !final && !o.Live {
		return nil, nil
	}
	const sampleBytes = 32 << 10
	head := text
	for want := sampleBytes; want < len(text); want *= 2 {
		if n := bytes.LastIndexByte(text[:want], '\n') + 1; bytes.Count(text[:n], []byte{'\n'}) >= 30 {
			head = text[:n]
			break
		}
	}
	s := bestSample(head)
	if s.width == 0 {
		return nil, nil
	}
	if s.width > MaxColumns || slices.ContainsFunc(s.records, func(r []string) bool { return len(r) > MaxColumns }) {
		return nil, errWide
	}
	header := s.findHeader(slices.Concat(o.Expected, o.Columns))
	if header >= 0 && len(o.Columns) == 1 && !HasWord(s.records[header][0], "label labels class y target "+o.Columns[0]) { // a list of words
		header = -1
	}
	if !final && (header >= 0 && !slices.ContainsFunc(s.records[header+1:], func(r []string) bool { return filled(r) > 0 }) || header < 0 && s.width < len(o.Only)) {
		return nil, nil
	}

	c := &csv{delimited: delimited{separator: s.separator, quotes: doubleQuotes}}
	c.spelling = spelling{mark: cmp.Or(o.Decimal, s.findMark()), unwrap: doubleQuotes.unwrap}
	names := o.namesByPosition(source, &s)
	if header >= 0 {
		names, source.Borrowed = slices.Clone(s.records[header]), false
		names[0] = strings.TrimPrefix(names[0], "#")
		c.preamble, source.repairs[TitleLine] = s.starts[header+1], header
		c.header = bytes.Clone(bytes.TrimRight(text[s.starts[header]:c.preamble], "\r\n"))
		if next := header + 1; next+2 < len(s.records) && len(s.records[next]) == s.width && !slices.ContainsFunc(s.records[next], isValue) && s.namesOverValues(next) > 1 {
			c.preamble, source.repairs[TitleLine] = s.starts[next+1], header+1 // a row of units
		}
	}
	if o.Columns != nil {
		if len(o.Columns) != len(names) {
			return nil, fmt.Errorf("--columns has %d names and the file %d columns", len(o.Columns), len(names))
		}
		if header < 0 || !named(o.Columns, Key(names[0])) {
			names, source.Borrowed = o.Columns, false
		}
	}
	source.Format = map[byte]string{',': "CSV", '\t': "TSV"}[s.separator]
	source.Format = cmp.Or(source.Format, fmt.Sprintf("text separated by %q", s.separator))
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i].Name = strings.Clone(name)
	}
	c.plans = o.declare(source, fields)
	return c, nil
}

func (o *opener) namesByPosition(source *Source, s *sample) []string {
	record := s.records[slices.IndexFunc(s.records, func(r []string) bool { return len(r) == s.width })]
	if isKDD(record) && (o.Expected == nil || Key(o.Expected[0]) == kddNames[0]) {
		return kddNames[:s.width]
	}
	return o.unnamedColumns(source, s.width)
}

// unnamedColumns names the columns of a file that does not. They take the training file's names if they
// are as many, or lack only columns at the end that the model does not need, such as the label.
func (o *opener) unnamedColumns(source *Source, width int) []string {
	if width <= len(o.Expected) && !slices.ContainsFunc(o.Expected[width:], func(name string) bool { return o.only[Key(name)] }) {
		source.Borrowed = o.Expected[0] != positionName(0)
		return o.Expected[:width]
	}
	names := make([]string, width)
	for i := range names {
		names[i] = positionName(i)
	}
	return names
}

// declare tidies the columns that a file fixes, and plans how to read them.
func (o planner) declare(source *Source, fields []Field) []plan {
	tidyNames(fields, &source.repairs)
	source.Header = make([]string, len(fields))
	for i, f := range fields {
		source.Header[i] = f.Name
	}
	return o.plans(fields)
}
