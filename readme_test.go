package rarebit_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

// inventedConnLog has the columns of Zeek's conn.log, and a label.
func inventedConnLog(t *testing.T) []byte {
	t.Helper()
	const names = "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration orig_bytes resp_bytes conn_state " +
		"missed_bytes history orig_pkts orig_ip_bytes resp_pkts resp_ip_bytes label"
	behaviours := []string{"53 udp dns %d %d %d SF 0 Dd", "443 tcp ssl %d %d %d SF 0 ShADadFf", "6667 tcp irc %d %d %d S3 1 ShAdDaf"}
	labels := []string{"Benign", "Benign", "Malicious"}
	text := "#fields " + names + "\n"
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 600 {
		k := i % len(behaviours)
		text += fmt.Sprintf("%d.5 C%x 10.0.0.1 %d 10.0.0.2 ", 1772409600+600*i, random.Uint64(), 40000+i)
		text += fmt.Sprintf(behaviours[k], random.IntN(60), random.IntN(200), random.IntN(500))
		text += fmt.Sprintln("", random.IntN(9), random.IntN(900), random.IntN(9), random.IntN(900), labels[k])
	}
	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	Must(fmt.Fprint(zipped, "#separator \\x09\n", strings.ReplaceAll(text, " ", "\t")))(t)
	Check(t, zipped.Close())
	return file.Bytes()
}

const sensorProgram = `package main

import (
	"fmt"
	"log"
	"time"

	"example.com/rarebit"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
%s
return nil
}
`

// goTool runs without the network: the tests' own build has fetched all that rarebit needs.
func goTool(t *testing.T, folder string, args ...string) string {
	t.Helper()
	run := exec.CommandContext(t.Context(), "go", args...)
	run.Dir = folder
	run.Env = append(os.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "GOFLAGS=")
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v: %s", args, err, out)
	}
	return string(out)
}

// The README's commands and Go code are run as they stand, in a module beside the checkout.
func TestTheREADMEsSensorScoresWithItsModel(t *testing.T) {
	readme := string(Must(os.ReadFile("README.md"))(t))
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readme)[1]
	module := filepath.Dir(Write(t, "main.go", fmt.Sprintf(sensorProgram, code)))
	checkout := Must(os.Getwd())(t)
	goTool(t, module, "mod", "init", "sensor")
	for _, line := range regexp.MustCompile(`(?m)^    go ((?:mod|get) .*)`).FindAllStringSubmatch(readme, -1) {
		args := strings.Fields(line[1])
		args[len(args)-1] = strings.Replace(args[len(args)-1], "../rarebit", checkout, 1)
		goTool(t, module, args...)
	}

	training := regexp.MustCompile(`rarebit (train conn.log.gz .*)`).FindStringSubmatch(readme)[1]
	runOn := func(t *testing.T, log []byte) {
		Check(t, os.WriteFile(filepath.Join(module, "conn.log.gz"), log, 0o600))
		command(t, module, strings.Fields(training)...)
		var alert bool
		var probability float64
		Must(fmt.Sscan(goTool(t, module, "run", "."), &alert, &probability))(t)
		Equal(t, fmt.Sprint("the probability ", probability, " is an attack's"), probability > 0.5, true)
	}
	t.Run("invented", func(t *testing.T) { runOn(t, inventedConnLog(t)) })
	t.Run("IoT-23", func(t *testing.T) { runOn(t, Must(os.ReadFile(Shared(t, "data/iot23/conn.log.labeled.gz")))(t)) })
}
