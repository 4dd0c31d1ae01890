package rarebit_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/rarebit"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/onnx"
	"example.com/rarebit/internal/serve"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/mlp"
)

// connections invents records with categories, heavy tails and missing values. Odd ones hold what training never sees.
func connections(n int, seed uint64, odd bool) []rarebit.Record {
	random, records := rand.New(rand.NewPCG(seed, 1)), make([]rarebit.Record, n)
	for i := range records {
		attack := i%10 == 0
		shift := map[bool]float64{true: 1.5}[attack]
		r := rarebit.Record{
			"proto": []string{"tcp", "udp", "icmp"}[random.IntN(2+int(shift))], "port": []int{22, 53, 443, 1024 + i}[random.IntN(4)],
			"flow.bytes": math.Round(math.Exp(5 + 2*shift + 2*random.NormFloat64())), "flow.seconds": math.Round(100*(shift+random.NormFloat64())) / 100,
			"ok": random.Float64() > 0.2+shift/4, "label": map[bool]string{true: "scan", false: "normal"}[attack],
		}
		if random.IntN(5) == 0 {
			delete(r, "flow.seconds")
		}
		if odd {
			name := []string{"proto", "port", "flow.bytes", "flow.seconds"}[i%4]
			if r[name] = []any{"sctp", 9, 1e300, -40}[i%4]; i%8 < 4 {
				delete(r, name)
			}
		}
		records[i] = r
	}
	return records
}

func jsonLines(t *testing.T, records []rarebit.Record) string {
	t.Helper()
	var text bytes.Buffer
	for _, r := range records {
		Check(t, json.NewEncoder(&text).Encode(r))
	}
	return Write(t, "log.jsonl", text.Bytes())
}

func decodeAll(t *testing.T, r io.Reader) (results []rarebit.Result) {
	t.Helper()
	for decoder := json.NewDecoder(r); decoder.More(); {
		results = append(results, rarebit.Result{})
		Check(t, decoder.Decode(&results[len(results)-1]))
	}
	return results
}

func throughCommand(t *testing.T, path, log string) []rarebit.Result {
	t.Helper()
	var out bytes.Buffer
	Must(Must(rarebit.Load(path))(t).WriteScores(t.Context(), &out, rarebit.FromFiles(log), rarebit.Options{Format: "jsonl"}))(t)
	return decodeAll(t, &out)
}

type lineChannel chan string

func (c lineChannel) Write(line []byte) (int, error) { c <- string(line); return len(line), nil }

func throughHTTP(t *testing.T, path string, records []rarebit.Record) []rarebit.Result {
	t.Helper()
	log := make(lineChannel, 4)
	go func() {
		o := &serve.Options{Model: path, Listen: "127.0.0.1:0", MaxBody: 1 << 20, MaxInFlight: 1, Timeout: time.Minute, Log: slog.New(slog.NewTextHandler(log, nil))}
		log <- fmt.Sprint(serve.Run(t.Context(), o))
	}()
	url := regexp.MustCompile(`http://\S+`).FindString(<-log)
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/v1/score", bytes.NewReader(Must(os.ReadFile(jsonLines(t, records)))(t))))(t)
	response, err := http.DefaultClient.Do(request)
	Check(t, err)
	defer response.Body.Close()
	return decodeAll(t, response.Body)
}

func throughONNX(t *testing.T, path string, records []rarebit.Record) (results []rarebit.Result) {
	t.Helper()
	python := cmp.Or(os.Getenv("RAREBIT_PYTHON"), "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import onnx, onnxruntime").Run() != nil {
		t.Skip("needs a Python with onnx and onnxruntime; name it in RAREBIT_PYTHON")
	}
	run := exec.CommandContext(t.Context(), python, "scripts/run_onnx.py", Write(t, "m.onnx", Must(onnx.Export(Must(model.Load(path))(t)))(t)))
	run.Stdin, run.Stderr = bytes.NewReader(Must(json.Marshal(records))(t)), os.Stderr
	Check(t, json.Unmarshal(Must(run.Output())(t), &results))
	return results
}

// agree checks every way to score against Detector.Score.
func agree(t *testing.T, d *rarebit.Detector, log string, records []rarebit.Record) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m")
	Check(t, d.Save(path))
	loaded, want := Must(rarebit.Load(path))(t), make([]rarebit.Result, len(records))
	var scorers sync.WaitGroup
	for i, record := range records {
		scorers.Go(func() { want[i], _ = d.Score(record) })
	}
	scorers.Wait()
	Equal(t, "a batch agrees", slices.Equal(Must(loaded.ScoreBatch(records))(t), want), true)
	Equal(t, "the command agrees", slices.Equal(throughCommand(t, path, log), want), true)
	Equal(t, "the service agrees", slices.Equal(throughHTTP(t, path, records), want), true)
	t.Run("ONNX", func(t *testing.T) {
		for i, got := range throughONNX(t, path, records) {
			Near(t, "the score", got.Score, want[i].Score, 1e-4)
			Near(t, "the probability", got.Probability, want[i].Probability, 1e-4)
			Equal(t, "the alert", got.Alert == want[i].Alert || math.Abs(float64(got.Score-d.Threshold())) < 1e-4, true)
		}
	})
}

func TestEveryLearnerAndRecipe(t *testing.T) {
	log, fresh := jsonLines(t, connections(2000, 1, false)), slices.Concat(connections(300, 2, false), connections(40, 3, true))
	for _, learner := range []string{"mlp", "svm", "logistic"} {
		for _, recipe := range []string{"auto", "plain"} {
			t.Run(learner+" "+recipe, func(t *testing.T) {
				t.Parallel()
				d, report, err := rarebit.Train(t.Context(), []string{log}, rarebit.Options{Learner: learner, Recipe: recipe})
				Check(t, err)
				Equal(t, fmt.Sprint("AP ", report.Test.AP, " is far above the base rate"), report.Test.AP > 0.6, true)

				reasons, typical, sum := Must(d.Explain(fresh[0]))(t), rarebit.Record{}, float32(0)
				for name, value := range fresh[0] {
					typical[name] = value
				}
				for _, r := range reasons {
					typical[r.Column], sum = r.Typical, sum+r.Contribution
				}
				Near(t, "the sum of the reasons", sum, Must(d.Score(fresh[0]))(t).Score-Must(d.Score(typical))(t).Score, 1e-4)
				agree(t, d, jsonLines(t, fresh), fresh)
			})
		}
	}
}

func TestSparseRecords(t *testing.T) {
	random, records, text := rand.New(rand.NewPCG(1, 1)), make([]rarebit.Record, 400), ""
	for i := range records {
		records[i], text = rarebit.Record{}, text+fmt.Sprint(i%2)
		for _, index := range random.Perm(30 + 5*(i%2))[:6] {
			records[i][fmt.Sprint(index)], text = 1+i%3, text+fmt.Sprint(" ", index, ":", 1+i%3)
		}
		text += "\n"
	}
	log := Write(t, "x.txt", text)
	d, _, err := rarebit.Train(t.Context(), []string{log}, rarebit.Options{Settings: map[string]string{"activation": "tanh"}})
	Check(t, err)
	agree(t, d, log, records)
}

// Each release's files must open in every later one, with the scores that they gave.
func TestKeptModelsStillScore(t *testing.T) {
	for path, want := range Decoded[map[string]rarebit.Result](t, "testdata/scores.json") {
		record := rarebit.Record{"proto": "tcp", "port": 22, "flow": map[string]any{"Bytes": "0x384", "seconds": 0.5}, "ok": true, "2": 3, "7": 1}
		got := Must(Must(rarebit.Load(filepath.Join("testdata", path)))(t).Score(record))(t)
		Near(t, path+": the score", got.Score, want.Score, 1e-4)
		Near(t, path+": the probability", got.Probability, want.Probability, 1e-4)
		Equal(t, path+": the alert", got.Alert, want.Alert)
	}
}

func TestScoreAllocatesNothing(t *testing.T) {
	d, record := Must(rarebit.Load("testdata/v1/mlp.rarebit"))(t), connections(1, 1, false)[0]
	Equal(t, "allocations", testing.AllocsPerRun(200, func() { _, _ = d.Score(record) }), 0)
}

func TestBadRecordsAreNamed(t *testing.T) {
	d, records := Must(rarebit.Load("testdata/v1/mlp.rarebit"))(t), connections(3, 1, false)
	records[1]["flow.bytes"], records[2]["proto"] = "many", make(chan int)
	_, err := d.ScoreBatch(records)
	Fails(t, err, `record 2: column "flow.bytes": "many" is not a number`)
	_, err = d.Score(records[2])
	Fails(t, err, `column "proto": a chan int cannot be scored`)
	_, err = d.Score(nil)
	Fails(t, err, "lacks 4 of the 4 fields")
}

func TestCancelledTrainingKeepsADetector(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d, _, err := rarebit.Train(ctx, []string{jsonLines(t, connections(500, 1, false))}, rarebit.Options{OnEpoch: func(mlp.Epoch) error { cancel(); return nil }})
	Equal(t, "the error is the context's", errors.Is(err, context.Canceled), true)
	Equal(t, "columns", len(d.Columns()), 5)
}

func TestAZeekModelScoresOtherSensors(t *testing.T) {
	d, _, err := rarebit.Train(t.Context(), []string{Shared(t, "data/iot23/conn.log.labeled.gz")}, rarebit.Options{Learner: "logistic"})
	Check(t, err)
	path := filepath.Join(t.TempDir(), "m")
	Check(t, d.Save(path))
	Equal(t, "TSV records", len(throughCommand(t, path, Shared(t, "data/zeek/zat-conn.log"))), 360)
	Equal(t, "JSON records", len(throughCommand(t, path, Shared(t, "data/zeek/zat-json-conn.log"))), 50)
}

func TestTheLibraryIsFreeOfTheCommandsDependencies(t *testing.T) {
	imports := string(Must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output())(t))
	for _, heavy := range []string{"gonum", "prometheus", "net/http\n", "cobra", "mpb", "parquet", "html/template"} {
		Equal(t, "it imports "+heavy, strings.Contains(imports, heavy), false)
	}
}
