package safefile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/rarebit/internal/safefile"
	. "example.com/rarebit/internal/testkit"
)

func content(t *testing.T, path string) string {
	t.Helper()
	return string(Must(os.ReadFile(path))(t))
}

func listing(t *testing.T, folder string) string {
	t.Helper()
	var names []string
	for _, entry := range Must(os.ReadDir(folder))(t) {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Skip("needs symbolic links: ", err)
	}
}

func TestWriteCreatesAndReplaces(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	for _, text := range []string{"a long first version", "short", ""} {
		Check(t, safefile.Write(path, []byte(text)))
		Equal(t, "the content", content(t, path), text)
		Equal(t, "the files", listing(t, folder), "model")
	}
}

func TestWriteNeverChangesTheEarlierFileInPlace(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows replaces no file that is open")
	}
	path := Write(t, "model", "old")
	reader := Must(os.Open(path))(t)
	defer reader.Close()
	Check(t, safefile.Write(path, []byte("new")))
	Equal(t, "what an earlier reader sees", string(Must(io.ReadAll(reader))(t)), "old")
}

func TestWriteKeepsALink(t *testing.T) {
	target := Write(t, "model", "old")
	name := filepath.Join(t.TempDir(), "latest")
	link(t, target, name)
	Check(t, safefile.Write(name, []byte("new")))
	Equal(t, "the target", content(t, target), "new")
	Equal(t, "the link", Must(os.Readlink(name))(t), target)
}

func TestWriteNamesTheFileThatFailed(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "absent", "model")
	Fails(t, safefile.Write(path, nil), "cannot write "+path, "choose another place")
	Equal(t, "the files", listing(t, folder), "")
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	Check(t, os.Mkdir("logs", 0o700))
	for _, name := range []string{"flows.csv", "logs.csv", "logs/a.csv", "logs/m.rarebit", "logs/r.html"} {
		Check(t, os.WriteFile(name, []byte("kept"), 0o600))
	}
	const overwritten = "would be overwritten"
	for name, c := range map[string]struct {
		outputs, inputs []string
		want            string // empty if the outputs are fine
	}{
		"a new file":                       {outputs: []string{"new"}, inputs: []string{"flows.csv"}},
		"an earlier output":                {outputs: []string{"flows.csv"}},
		"empty names":                      {outputs: []string{"", "", "flows.csv"}, inputs: []string{""}},
		"a model and a report among logs":  {outputs: []string{"logs/m.rarebit", "logs/r.html"}, inputs: []string{"logs"}},
		"a new file among logs":            {outputs: []string{"logs/new.csv"}, inputs: []string{"logs"}},
		"a name that begins like a folder": {outputs: []string{"logs.csv"}, inputs: []string{"logs"}},
		"an input":                         {outputs: []string{"logs/../flows.csv"}, inputs: []string{"flows.csv"}, want: overwritten},
		"an output twice":                  {outputs: []string{"new", "./new"}, want: overwritten},
		"a log in a folder":                {outputs: []string{"logs/a.csv"}, inputs: []string{"logs"}, want: overwritten},
		"a folder":                         {outputs: []string{"logs"}, want: "logs is a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			err := safefile.Check(c.outputs, c.inputs...)
			if c.want == "" {
				Check(t, err)
			} else {
				Fails(t, err, c.want)
			}
		})
	}
	err := safefile.Check([]string{"absent/new"})
	Equal(t, "an absent folder is the cause", errors.Is(err, fs.ErrNotExist), true)
	Equal(t, "the files", listing(t, "."), "flows.csv logs logs.csv")
	Equal(t, "the logs", listing(t, "logs"), "a.csv m.rarebit r.html")
	Equal(t, "a checked file", content(t, "flows.csv"), "kept")
}

func TestCheckSeesThroughLinks(t *testing.T) {
	input := Write(t, "flows.csv", "kept")
	folder := filepath.Dir(input)
	t.Chdir(t.TempDir())
	link(t, input, "file")
	link(t, folder, "folder")
	Fails(t, safefile.Check([]string{"file"}, input), "would be overwritten")
	Fails(t, safefile.Check([]string{"folder/new", filepath.Join(folder, "new")}), "would be overwritten")
}
