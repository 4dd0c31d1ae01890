package table

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"regexp"
)

// chunkSize is about what the second-level cache holds.
const chunkSize = 320 << 10

// textFormat is a format whose records are lines.
type textFormat interface {
	// cut returns how many leading bytes of text form the next chunk, and how to parse it; nil skips them.
	// text ends with a line break. It returns 0 if it needs more text, unless final is set.
	cut(text []byte, final bool) (n int, parse chunkParser, err error)
}

// chunkParser fills the builder's block from whole lines, which are followed by slack bytes and may be changed.
type chunkParser func(b *builder, text []byte) error

// lineBuffer holds text that has been read and not yet cut.
type lineBuffer struct {
	r      io.Reader
	text   []byte
	eof    bool
	line   int
	goesOn bool // the file does not end where r does
}

// fill reads until there are want bytes or, if eager, until a read brings a line break.
func (l *lineBuffer) fill(want int, eager bool) error {
	if cap(l.text) < want+slack+1 {
		l.text = append(make([]byte, 0, want+slack+1), l.text...)
	}
	for len(l.text) < want && !l.eof {
		n, err := l.r.Read(l.text[len(l.text):want])
		arrived := l.text[len(l.text):][:n]
		if l.text, l.eof = l.text[:len(l.text)+n], errors.Is(err, io.EOF); err != nil && !l.eof {
			return damaged(err)
		}
		if eager && bytes.IndexByte(arrived, '\n') >= 0 {
			break
		}
	}
	if l.eof && len(l.text) > 0 && l.text[len(l.text)-1] != '\n' {
		l.text = append(l.text, '\n')
	}
	return nil
}

// more reads on when the text so far is not enough.
func (l *lineBuffer) more(eager bool) error {
	if len(l.text) > MaxLine {
		return errLongLine
	}
	want := max(chunkSize, cap(l.text)-slack-1)
	if len(l.text) >= want {
		want = min(4*len(l.text), MaxLine+2)
	}
	return l.fill(want, eager)
}

func (l *lineBuffer) wholeLines() []byte { return l.text[:bytes.LastIndexByte(l.text, '\n')+1] }

// carriageReturns turns the line ends of a file that has only those into line feeds.
type carriageReturns struct{ io.Reader }

func (r carriageReturns) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	replaceReturns(p[:n])
	return n, err
}

func replaceReturns(text []byte) {
	for i, c := range text {
		if c == '\r' {
			text[i] = '\n'
		}
	}
}

// readText reads a part of r. file is what r reads unchanged, or nil.
func (o *opener) readText(source *Source, r io.Reader, file *os.File, part Part) error {
	l := &lineBuffer{r: r, line: 1}
	format, err := o.recognize(source, l)
	reads := err == nil && format != nil
	if reads && part.Count > 1 {
		reads, err = part.narrow(source, file, l, format)
	}
	for err == nil && reads && (len(l.text) > 0 || !l.eof) {
		var n int
		var parse chunkParser
		if lines := l.wholeLines(); len(lines) > 0 {
			n, parse, err = format.cut(lines, l.eof && !l.goesOn)
		}
		switch {
		case err != nil:
		case n == 0 && l.eof:
			err = &headerError{errOpenQuote}
		case n == 0:
			err = l.more(o.Live)
		default:
			err = o.dispatch(source, l, n, parse)
		}
	}
	if errors.Is(err, errLongLine) || errors.As(err, new(*headerError)) {
		return &Error{source.Name, l.line, err}
	}
	return err
}

// headerError is a fault in the line at which cut stands.
type headerError struct{ error }

func (e *headerError) Unwrap() error { return e.error }

// dispatch hands the first n bytes to a worker. They leave with their buffer, unless the rest is larger.
func (o *opener) dispatch(source *Source, l *lineBuffer, n int, parse chunkParser) error {
	chunk, rest, firstLine := l.text[:n], l.text[n:], l.line
	l.line += bytes.Count(chunk, []byte{'\n'})
	switch {
	case parse == nil:
		l.text = rest
		return nil
	case len(rest) > n:
		chunk, l.text = append(make([]byte, 0, n+slack), chunk...), rest
	default:
		select {
		case l.text = <-o.buffers:
		default:
			l.text = make([]byte, 0, max(chunkSize, len(rest))+slack+1)
		}
		if cap(l.text) <= len(rest)+slack {
			l.text = make([]byte, 0, len(rest)+slack+1)
		}
		l.text = append(l.text[:0], rest...)
	}
	return o.submit(source, func(b *builder) error {
		b.begin(source, firstLine, n)
		err := parse(b, chunk)
		if cap(chunk) == chunkSize+slack+1 {
			select {
			case o.buffers <- chunk:
			default:
			}
		}
		return err
	})
}

var (
	arffStart   = regexp.MustCompile(`(?i)^@(relation|attribute)\s`)
	jsonStart   = regexp.MustCompile(`^(\{\s*("|\}|$)|\[\s*(\{|\]\s*$|$))`)
	libsvmStart = regexp.MustCompile(`^([^\s:,;|"]+[ \t]+)?(qid:\S+[ \t]+)?\d+:[^\s:,;|]+([ \t]+\d+:|\s*#|\s*$)`)
)

// recognize reads until it can tell the format. An empty file has none.
func (o *opener) recognize(source *Source, l *lineBuffer) (textFormat, error) {
	for {
		if err := l.more(o.Live); err != nil {
			return nil, err
		}
		if body := bytes.TrimRight(l.text, "\r\n"); bytes.IndexByte(body, '\n') < 0 && bytes.IndexByte(body, '\r') >= 0 {
			replaceReturns(l.text)
			l.r = carriageReturns{l.r}
		}
		if bytes.IndexByte(l.text[:min(len(l.text), 16)], 0) >= 0 {
			return nil, errors.New("this is not text in a known format; if it is UTF-16 without a byte order mark, pass --encoding utf-16le")
		}
		if start := bytes.TrimSpace(l.text[:min(len(l.text), 256)]); jsonStart.Match(start) {
			return o.newJSON(source, l), nil
		}
		final := l.eof || len(l.text) >= chunkSize && bytes.Count(l.text, []byte{'\n'}) >= 8 || len(l.text) > MaxLine && len(l.wholeLines()) > 0
		if format, err := o.recognizeLines(source, l.wholeLines(), final); format != nil || err != nil || l.eof {
			return format, err
		}
	}
}

func (o *opener) recognizeLines(source *Source, text []byte, final bool) (textFormat, error) {
	const enough = 100
	seen := 0
	for _, line := range lines(text) {
		start := line[:min(len(line), 256)]
		switch {
		case bytes.HasPrefix(line, []byte("#separator")) || bytes.HasPrefix(line, []byte("#fields\t")):
			return o.newZeek(source), nil
		case arffStart.Match(start):
			return o.newARFF(source), nil
		case len(line) == 0 || line[0] == '#' || line[0] == '%':
			continue
		case libsvmStart.Match(start):
			return o.newLIBSVM(source), nil
		}
		if _, isLabel := ParseValue(View(line[:min(len(line), 32)])); !isLabel || seen > enough { // a LIBSVM record may be a bare label
			break
		}
		seen++
	}
	return o.newCSV(source, text, final)
}

// lines yields each whole line, trimmed, with its number from 0. A line keeps the text's capacity,
// which gives its place and leaves the slack within reach.
func lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for end := 0; len(text) > 0; text, number = text[end:], number+1 {
			if end = bytes.IndexByte(text, '\n') + 1; end == 0 || !yield(number, bytes.TrimSpace(text[:end])) {
				return
			}
		}
	}
}
