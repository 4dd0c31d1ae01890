package report

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/synthetic"
	. "example.com/rarebit/internal/testkit"
)

func hostilePage(t *testing.T, learner string) string {
	t.Helper()
	const markup = "</td></svg><img src=x onerror=document.title='owned'><script>document.title='owned'</script>"
	var text bytes.Buffer
	Check(t, synthetic.Write(&text, 3000, 1))
	log := strings.NewReplacer("flows_last_minute", "f"+markup, "flood", "a"+markup).Replace(text.String())
	m, r, err := pipeline.Train(t.Context(), []string{Write(t, "log.csv", log)}, &pipeline.Options{Settings: pipeline.Settings{"learner": learner}})
	Check(t, err)
	path := filepath.Join(t.TempDir(), "report.html")
	Check(t, (&Page{Judgement: OfTraining(r), Command: markup, Model: m, Training: r, Runs: []Run{{markup, 1, markup, r.Training.History}}}).Write(path))
	return path
}

func checkPage(t *testing.T, page string, charts int) {
	t.Helper()
	Equal(t, "charts", strings.Count(page, "<svg"), charts)
	Equal(t, "the markup shows as text", strings.Count(page, "&lt;script&gt;") >= 4, true)
	Equal(t, "the title is ours", strings.Contains(page, "<title>rarebit report</title>"), true)
	for _, active := range []string{"<script", "<img", `src="`, `href="http`} {
		Equal(t, "the page has "+active, strings.Contains(page, active), false)
	}
}

func TestPageStandsAlone(t *testing.T) {
	page := string(Must(os.ReadFile(hostilePage(t, pipeline.SVM)))(t))
	checkPage(t, page, 7)
	Equal(t, "a linear model's curves", strings.Contains(page, "Objective and duality gap"), true)
}

func TestPageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + hostilePage(t, pipeline.MLP),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	checkPage(t, string(Must(exec.CommandContext(t.Context(), chromium, args...).Output())(t)), 10)
}
