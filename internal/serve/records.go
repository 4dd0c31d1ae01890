package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/score"
	"example.com/rarebit/internal/table"
	"github.com/valyala/fastjson"
)

// MaxRecords is the limit on the records of one request.
const MaxRecords = 100_000

var errTooMany = fmt.Errorf("the records are %w of %d in a request; send fewer at a time", table.ErrLimit, MaxRecords)

// exchange is the working memory of one request.
type exchange struct {
	*model.Assembler
	body    bytes.Buffer
	answer  []byte
	scanner fastjson.Scanner
	path    []byte
	text    []byte

	records, alerts int
}

// The media types of answers.
const (
	typeJSON  = "application/json"
	typeLines = "application/x-ndjson"
	typeCSV   = "text/csv; charset=utf-8"
)

// scoreJSON answers in the form of the question: an object, an array, or lines.
func (x *exchange) scoreJSON(body []byte, wantsLines bool) (mediaType string, err error) {
	x.scanner.InitBytes(body)
	isArray, values := body[0] == '[', 0
	for err == nil && x.scanner.Next() {
		if values++; isArray && values > 1 {
			return "", errors.New("there is more after the array; send one array, or one object a line")
		}
		if !isArray {
			err = x.add(x.scanner.Value())
		}
		for _, item := range x.scanner.Value().GetArray() {
			if err == nil {
				err = x.add(item)
			}
		}
	}
	if cause := x.scanner.Error(); err == nil && cause != nil {
		err = fmt.Errorf("record %d is not valid JSON: %.200s", x.records+1, cause.Error())
	}
	if err != nil {
		return "", err
	}
	switch x.flush(); {
	case isArray:
		x.answer = fmt.Appendf(nil, "[%s]\n", bytes.ReplaceAll(bytes.TrimSpace(x.answer), []byte("\n"), []byte(",")))
	case values > 1 || wantsLines:
		return typeLines, nil
	}
	return typeJSON, nil
}

func (x *exchange) add(record *fastjson.Value) error {
	const batch = 256
	if x.records++; x.records > MaxRecords {
		return errTooMany
	}
	if record.Type() != fastjson.TypeObject {
		return fmt.Errorf("record %d is not a JSON object", x.records)
	}
	x.Begin()
	x.path = x.path[:0]
	err := x.fields(record.GetObject(), 1)
	if err == nil {
		err = x.End()
	}
	if err != nil {
		return fmt.Errorf("record %d: %w", x.records, err)
	}
	if len(x.Records) == batch {
		x.flush()
	}
	return nil
}

func (x *exchange) fields(object *fastjson.Object, depth int) (err error) {
	const longestName = 2 << 10
	if depth > table.MaxDepth {
		return fmt.Errorf("it is nested more than %d levels deep", table.MaxDepth)
	}
	prefix := len(x.path)
	object.Visit(func(name []byte, value *fastjson.Value) {
		if err != nil || prefix+len(name) > longestName {
			return
		}
		x.path = append(x.path[:prefix], name...)
		place := x.Place(table.View(x.path))
		switch {
		case value.Type() == fastjson.TypeObject && place >= 0:
			err = fmt.Errorf("field %q holds an object; give a number or a string", x.path)
		case value.Type() == fastjson.TypeObject:
			x.path = append(x.path, '.')
			err = x.fields(value.GetObject(), depth+1)
		case place >= 0:
			x.text = table.AppendJSON(x.text[:0], value)
			err = x.SetText(place, table.View(x.text))
		}
	})
	return err
}

func (x *exchange) flush() {
	for _, s := range x.Scores() {
		if x.answer = append(score.AppendResult(append(x.answer, '{'), x.Model, s), "}\n"...); s >= x.Threshold {
			x.alerts++
		}
	}
	x.Reset()
}

// scoreCSV reads the body as the command reads a file, but refuses what the command would only count.
func (x *exchange) scoreCSV(ctx context.Context, body []byte) error {
	x.answer = append(x.answer, score.Header+"\n"...)
	// The reader may outlive a failed call, so it gets a copy.
	options := &table.Options{Stdin: bytes.NewReader(bytes.Clone(body)), Threads: 1, TextOnly: true, Where: []table.Condition{}}
	_, err := score.Each(ctx, x.Model, []string{"-"}, options, func(*score.Scored) error { return nil }, func(s *score.Scored) (err error) {
		s.Walk(func(row int, fault *table.Error) {
			if fault == nil {
				fault = s.TextAmongNumbers(row)
			}
			if x.records++; err == nil && fault != nil {
				err = fault
			} else if err == nil {
				if x.answer = append(score.AppendCSV(x.answer, x.Model, s.Scores[row]), '\n'); s.Scores[row] >= x.Threshold {
					x.alerts++
				}
			}
		})
		if x.records > MaxRecords {
			return errTooMany
		}
		return err
	})
	if placed := new(*table.Error); errors.As(err, placed) {
		(*placed).File = "body"
	} else if err == nil && x.records == 0 {
		err = errors.New("the body holds no record; send a JSON object, an array of them, JSON Lines, or CSV with a header")
	}
	return err
}
