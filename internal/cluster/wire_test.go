package cluster

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/learn"
	"example.com/rarebit/internal/schema"
	"example.com/rarebit/internal/split"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
	"example.com/rarebit/internal/train"
)

const exactValues = `{"n":9007199254740993,"text":"caf\u00e9","at":"2026-01-01T00:00:00.000000001Z","label":0}
{"n":18446744073709551615,"text":"007","label":1}
{"n":-0.5,"text":["a","b"],"label":0}
`

// extractOf returns all records of a log, numbered from 1.
func extractOf(t testing.TB, table *store.Table) []byte {
	t.Helper()
	s := selection{rows: fixture.Rows(0, table.Rows), indexed: true, numbers: make([][]float32, 1)}
	for c := range table.Fields {
		s.columns = append(s.columns, c)
	}
	for i := range table.Rows {
		s.numbers[0] = append(s.numbers[0], float32(i+1))
	}
	var out bytes.Buffer
	Check(t, writeExtract(&out, table, s))
	return out.Bytes()
}

func tableOf(t testing.TB, logs ...string) *store.Table {
	t.Helper()
	return Must(schema.Load(t.Context(), fixture.Inputs(t, logs...), fixture.Reading(), true))(t)
}

// spell lists each record's place and values.
func spell(table *store.Table) (records []string) {
	for _, i := range fixture.Rows(0, table.Rows) {
		b, row := table.Record(i)
		index, values := b.Indexed(row)
		text := fmt.Sprint(b.Source.Name, b.Line(row), index, values)
		for c, field := range table.Fields {
			v := table.Value(i, c)
			text += fmt.Sprintf(" %q=%d:%q", field.Name, v.Kind, v)
		}
		records = append(records, text)
	}
	return records
}

func TestExtractsKeepExactValuesAndAreJoinedByAppending(t *testing.T) {
	for _, log := range []string{exactValues, "0 2:3 7:0.5\n1 4:1\n", "a,b\n1,x\n\n0x1F,\n"} {
		table := tableOf(t, log)
		extract := extractOf(t, table)
		got, numbers, err := loadExtracts(t.Context(), []string{Write(t, "extract", slices.Concat(extract, extract))}, fixture.Reading())
		Check(t, err)
		Equal(t, "the records", fmt.Sprint(spell(got)), fmt.Sprint(slices.Repeat(spell(table), 2)))
		for i, number := range numbers[0] {
			Near(t, "a record's number", number, i%table.Rows+1, 0)
		}
	}
}

func TestAnExtractThatIsCutShortIsRefused(t *testing.T) {
	extract := extractOf(t, tableOf(t, exactValues))
	path := filepath.Join(t.TempDir(), "extract")
	for length := 1; length < len(extract); length++ {
		Check(t, os.WriteFile(path, slices.Concat(extract, extract[:length]), 0o600))
		_, _, err := loadExtracts(t.Context(), []string{path}, fixture.Reading())
		FailsAs(t, err, fault.ErrUnreadable)
	}
}

// rewritable returns a function that replaces the content of one file, and returns its path.
func rewritable(f *testing.F) func(*testing.T, []byte) string {
	file := Must(os.Create(filepath.Join(f.TempDir(), "output")))(f)
	f.Cleanup(func() { file.Close() })
	return func(t *testing.T, content []byte) string {
		Check(t, file.Truncate(int64(Must(file.WriteAt(content, 0))(t))))
		return file.Name()
	}
}

// FuzzExtract requires that whatever loads can be read in full, and has a number for each record.
func FuzzExtract(f *testing.F) {
	MinimizeBriefly(f)
	for _, log := range []string{exactValues, "0 2:3\n1 4:1\n"} {
		f.Add(extractOf(f, tableOf(f, log)))
	}
	write := rewritable(f)
	o := fixture.Reading()
	o.Threads = 1
	f.Fuzz(func(t *testing.T, extract []byte) {
		table, numbers, err := loadExtracts(t.Context(), []string{write(t, extract)}, o)
		if err != nil {
			return
		}
		Equal(t, "the records", len(spell(table)), table.Rows)
		Equal(t, "there is a list of numbers", len(numbers) > 0, true)
		for _, list := range numbers {
			Equal(t, "the numbers", len(list), table.Rows)
		}
	})
}

// FuzzOutcomes requires that an outcome is of a trial of the round, and has members or else an error.
func FuzzOutcomes(f *testing.F) {
	MinimizeBriefly(f)
	o := fixture.Options(f, "")
	o.Periods = split.Options{}
	p := fixture.Prepare(f, o, "x,label\n1,0\n2,1\n")
	round := train.Round{Trials: []train.Trial{{Settings: fixture.Settings(f, "learner=logistic knots=0 lambda=0.1")}, {}}}
	fitted := Must(p.Data.Fit(f.Context(), Must(p.Plan(round.Trials[0]))(f), learn.Run{}))(f)
	for _, sent := range []trialOutcome{{Fits: fitted.Fits, ValidAP: 0.5}, {Trial: 1, Failure: "dropped early"}} {
		var out bytes.Buffer
		Check(f, gob.NewEncoder(&out).Encode(sent))
		f.Add(out.Bytes())
	}
	write := rewritable(f)
	f.Fuzz(func(t *testing.T, outcomes []byte) {
		_ = readOutcomes(write(t, outcomes), p, round, func(k int, o train.Outcome) {
			Equal(t, "the trial is of the round", k >= 0 && k < len(round.Trials), true)
			Equal(t, "it has members or an error", o.Fitted != nil || o.Err != nil, true)
		})
	})
}

// FuzzTask requires that a task which has travelled once is not changed by travelling again.
func FuzzTask(f *testing.F) {
	MinimizeBriefly(f)
	f.Add(`{"Sample":{"Reading":{"Label":"y","normal":["0"],"Where":[{"column":"a","values":["b"]}]},"Normal":5}}`)
	f.Add(`{"Score":{"Reading":{"ClockStyle":{"scale":1}},"Models":["AA=="],"From":1700000000000000001}}`)
	f.Add(`{"Fit":{"Options":{"Settings":{"hidden":"8,4"},"Periods":{"Valid":{"Share":0.1}}},"Trials":{"1":{"Seed":3}},"DropBelow":0.5}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var task, again Task
		if json.Unmarshal([]byte(text), &task) != nil {
			return
		}
		sent := fixture.JSON(t, &task)
		Check(t, json.Unmarshal([]byte(sent), &again))
		Equal(t, "the task", fixture.JSON(t, &again), sent)
	})
}

func TestARequestIsALineAndItsAnswerAnErrorsText(t *testing.T) {
	var sent bytes.Buffer
	run := over(struct {
		io.Reader
		io.Writer
	}{strings.NewReader("\"\"\n\"no such table\"\n"), &sent})
	request := &Request{Files: []string{"task.json"}, Table: "flows", Into: "out"}
	Check(t, run(t.Context(), request))
	Equal(t, "the request", sent.String(), `{"files":["task.json"],"table":"flows","into":"out"}`+"\n")
	Fails(t, run(t.Context(), request), "no such table")
	Fails(t, run(t.Context(), request), "driver has gone")
}
