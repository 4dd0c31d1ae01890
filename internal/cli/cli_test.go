package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/rarebit/internal/synthetic"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rarebit": func() { os.Exit(Main()) }})
}

// member follows a path such as test.families.flood.recall through JSON.
func member(ts *testscript.TestScript, text, path string) any {
	var value any
	ts.Check(json.Unmarshal([]byte(text), &value))
	for key := range strings.SplitSeq(path, ".") {
		var found bool
		switch v := value.(type) {
		case map[string]any:
			value, found = v[key]
		case []any:
			k, err := strconv.Atoi(key)
			if err == nil && k < len(v) {
				value, found = v[k], true
			} else if key == "length" {
				value, found = float64(len(v)), true
			}
		}
		if !found {
			ts.Fatalf("there is no %s in %s", key, path)
		}
	}
	return value
}

var commands = map[string]func(ts *testscript.TestScript, not bool, args []string){
	// flows FILE N writes a synthetic log.
	"flows": func(ts *testscript.TestScript, _ bool, args []string) {
		var text bytes.Buffer
		n, _ := strconv.Atoi(args[1])
		ts.Check(synthetic.Write(&text, n, 1))
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), text.Bytes(), 0o600))
	},
	// json PATH VALUE, or json PATH LOW HIGH, checks the last standard output.
	"json": func(ts *testscript.TestScript, _ bool, args []string) {
		value := member(ts, ts.ReadFile("stdout"), args[0])
		got, _ := json.Marshal(value)
		low, _ := strconv.ParseFloat(args[1], 64)
		high, _ := strconv.ParseFloat(args[len(args)-1], 64)
		x, isNumber := value.(float64)
		matches := strings.Trim(string(got), `"`) == args[1]
		if len(args) == 3 {
			matches = isNumber && x >= low && x <= high
		}
		if !matches {
			ts.Fatalf("%s is %s, want %v", args[0], got, args[1:])
		}
	},
	// status N ARGS... runs rarebit and checks its exit status.
	"status": func(ts *testscript.TestScript, _ bool, args []string) {
		got := "exit status 0"
		if err := ts.Exec("rarebit", args[1:]...); err != nil {
			got = err.Error()
		}
		if got != "exit status "+args[0] {
			ts.Fatalf("%s, want %s", got, args[0])
		}
	},
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: commands, RequireExplicitExec: true})
}
